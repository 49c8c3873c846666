// Runs the reference workloads, a transpose and a large product on a device, compares each result's
// hash with the CPU's, and gives its speed as a share of the device's copy bandwidth.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "ingot/ingot.hpp"
#include "test/bench/opencl/yardsticks.hpp"
#include "test/bench/workloads.hpp"

namespace ingot::bench {
namespace {

constexpr int readings = 5;
constexpr dim_t copied_floats = dim_t{1} << 26;
// A device that is no GPU, or has less memory than this, gets a fraction of each first axis.
constexpr dim_t full_size_bytes = dim_t{5} << 30;
constexpr dim_t smaller_by = 8;

std::vector<Workload> kit_workloads() {
  std::vector<Workload> all;
  std::ranges::copy_if(workloads(), std::back_inserter(all), &Workload::has_peers);
  all.push_back({.name = "transpose",
                 .shape = {8192, 8192},
                 .build = [](const Arrays& in, const Job&) { return transpose(in[0]) + 1; },
                 .expected = nullptr,
                 .passes = 1});
  all.push_back(
      {.name = "product",
       .inputs = 2,
       .shape = {8192, 4096},
       .build = [](const Arrays& in, const Job&) { return matmul(in[0], transpose(in[1])); },
       .expected = nullptr});
  return all;
}

// The share of a GPU's copy bandwidth that it should reach, or 0 if memory does not bound it.
double wanted_share(const Workload& workload) {
  if (workload.name == "cumsum") return 0.6;
  return workload.passes > 0 || workload.name == "softmax" ? 0.85 : 0;
}

std::uint32_t hash_of(const Array& result) {
  const Array words = bitcast(result.to(Device::cpu()), size_of(result.dtype()) == 4 ? u32 : u64);
  std::uint64_t hash = 0;
  for (const std::uint64_t word : words.to_vector<std::uint64_t>()) {
    hash = (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15;
  }
  return static_cast<std::uint32_t>(hash >> 32);
}

double median_of(const std::function<double()>& take) {
  std::array<double, readings> seconds{};
  std::ranges::generate(seconds, take);
  std::ranges::sort(seconds);
  return seconds[readings / 2];
}

double seconds_on_device(const std::function<void()>& job) {
  set_device_timing(true);
  const dim_t before = stats().launches;
  job();
  const dim_t launches = stats().launches - before;
  set_device_timing(false);
  const std::vector<LaunchRecord> records = history();
  double seconds = 0;
  for (const LaunchRecord& record : std::span(records).last(static_cast<std::size_t>(launches))) {
    seconds += record.device_seconds;
  }
  return seconds;
}

double seconds_on_host(const std::function<void()>& job) {
  const auto start = std::chrono::steady_clock::now();
  job();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

struct Target {
  Device device;
  bool is_gpu;
  dim_t divisor;
  /// Bytes read and written in a second.
  double copy_rate;
};

Target examine(Device device) {
  const DeviceInfo info = devices()[static_cast<std::size_t>(device.number()) + 1];
  const bool is_small = info.limits.memory_bytes < full_size_bytes;
  const dim_t floats = is_small ? copied_floats / smaller_by : copied_floats;
  Yardsticks yardsticks(device.number(), std::vector(static_cast<std::size_t>(4 * floats), 1.0F));
  const double seconds = std::min(median_of([&] { return yardsticks.copy_by_kernel(); }),
                                  median_of([&] { return yardsticks.copy_by_driver(); }));
  const Target target{device, yardsticks.on_gpu(),
                      is_small || !yardsticks.on_gpu() ? smaller_by : 1,
                      2 * sizeof(float) * static_cast<double>(floats) / seconds};
  fmt::print("opencl:{} ({}, {}): a copy moves {:.1f} GB/s\n\n", device.number(), info.name,
             info.driver, target.copy_rate / 1e9);
  return target;
}

// Prints its row, and tells whether it has the CPU's bits.
bool run(const Workload& workload, const Target& target) {
  Job job{.dtype = f32, .shape = workload.shape, .size = 0, .in = {}, .out = {}};
  job.shape[0] /= target.divisor;
  Arrays inputs;
  random::Generator generator(1, 0, random::Engine::fast);
  while (inputs.size() < workload.inputs)
    inputs.push_back(eval(generator.uniform(job.shape, f32) + 0.5));
  const std::uint32_t expected = hash_of(workload.build(inputs, job));

  const DeviceScope scope(target.device);
  for (Array& input : inputs) input = eval(input.to(target.device));
  const auto once = [&] { return eval(workload.build(inputs, job)); };
  const Array result = once();
  const std::uint32_t got = hash_of(result);
  const double on_host = median_of([&] { return seconds_on_host(once); });
  const double on_device = median_of([&] { return seconds_on_device(once); });

  dim_t bytes = result.size() * size_of(result.dtype());
  for (const Array& input : inputs) bytes += input.size() * size_of(f32);
  const double rate = static_cast<double>(bytes * std::max(workload.passes, 1)) / on_device;
  std::string remark = got == expected ? "" : "  DIFFERENT BITS";
  if (const double wanted = wanted_share(workload); wanted > 0 && target.is_gpu) {
    remark +=
        fmt::format("  {} {}", rate >= wanted * target.copy_rate ? "meets" : "MISSES", wanted);
  } else if (workload.name == "product") {
    const auto terms = static_cast<double>(result.size() * job.shape[1]);
    remark += fmt::format("  {:.0f} GFLOP/s", 2 * terms / on_device / 1e9);
  }
  fmt::print("{:<14}{:>11}  {:08x}  {:08x}{:>11.3f}{:>11.3f}{:>9.1f}{:>9.2f}{}\n", workload.name,
             zeros(job.shape).size(), expected, got, 1e3 * on_host, 1e3 * on_device, rate / 1e9,
             rate / target.copy_rate, remark);
  static_cast<void>(std::fflush(stdout));
  return got == expected;
}

bool run_all() {
  const Target target = examine(default_device().is_cpu() ? Device::gpu() : default_device());
  set_default_device(Device::cpu());
  fmt::print("{:<14}{:>11}{:>10}{:>10}{:>11}{:>11}{:>9}{:>9}\n", "", "elements", "CPU", "device",
             "host ms", "device ms", "GB/s", "of copy");
  bool all_agree = true;
  for (const Workload& workload : kit_workloads()) {
    try {
      all_agree = run(workload, target) && all_agree;
    } catch (const Error& error) {
      fmt::print("{:<14}FAILED: {}\n", workload.name, error.what());
      all_agree = false;
    }
  }
  return all_agree;
}

}  // namespace
}  // namespace ingot::bench

int main() {
  try {
    return ingot::bench::run_all() ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
