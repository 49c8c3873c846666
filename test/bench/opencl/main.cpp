// Times `triad` and `sum` on an OpenCL device against hand-written kernels and a plain copy, and
// then matrix products.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "ingot/ingot.hpp"
#include "test/bench/measure.hpp"
#include "test/bench/opencl/products.hpp"
#include "test/bench/opencl/yardsticks.hpp"

namespace ingot::bench {
namespace {

constexpr dim_t sum_length = dim_t{1} << 28;
constexpr dim_t quarter = sum_length / 4;
constexpr int readings = 9;

void expect(double got, double expected, double tolerance) {
  if (std::abs(got - expected) <= tolerance * expected) return;
  throw std::runtime_error(fmt::format("the result is {}, not {}", got, expected));
}

// The same values for Ingot and for the yardsticks, and what must come of them.
struct Setup {
  explicit Setup(const std::vector<float>& values)
      : all(eval(borrow(std::span(values), {sum_length}).to(default_device()))),
        yardsticks(default_device().number(), values),
        total(std::accumulate(values.begin(), values.end(), 0.0)),
        last_copied(values[quarter - 1]),
        last_of_triad(last_copied * values[2 * quarter - 1] + values[3 * quarter - 1]) {}

  Array part(dim_t number) const { return all({number * quarter, (number + 1) * quarter}); }

  Array all;
  Yardsticks yardsticks;
  double total;
  double last_copied;
  double last_of_triad;
};

std::vector<float> make_values() {
  std::vector<float> values(sum_length);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = 0.5F + static_cast<float>(i * 2654435761U % 4093) / 4093;
  }
  return values;
}

// Times `job` warm, and calls `check` after each reading.
void add(
    const std::string& name, const std::function<void()>& job,
    const std::function<void()>& check = [] {}) {
  add_benchmark(name, readings, [=, warm = std::make_shared<bool>(false)] {
    if (!std::exchange(*warm, true)) job();
    const double seconds = seconds_of(job);
    check();
    return seconds;
  });
}

void add_benchmarks(Setup& setup) {
  const auto wrote = [&](double expected) {
    return [&, expected] { expect(setup.yardsticks.take_last_output(), expected, 1e-6); };
  };
  add("copy/by_hand_kernel", [&] { setup.yardsticks.copy_by_kernel(); }, wrote(setup.last_copied));
  add("copy/by_hand_driver", [&] { setup.yardsticks.copy_by_driver(); }, wrote(setup.last_copied));

  for (const std::size_t width : {1U, 4U, 16U}) {
    add(
        fmt::format("triad/by_hand_{}", width), [&, width] { setup.yardsticks.triad(width); },
        wrote(setup.last_of_triad));
  }
  const auto result = std::make_shared<Array>();
  add(
      "triad/opencl",
      [&, result] { *result = eval(setup.part(0) * setup.part(1) + setup.part(2)); },
      [&, result] {
        expect(std::exchange(*result, {})(-1).item<float>(), setup.last_of_triad, 1e-6);
      });

  add("sum/by_hand_interleaved",
      [&] { expect(setup.yardsticks.sum_interleaved(), setup.total, 1e-5); });
  add("sum/by_hand_stretches",
      [&] { expect(setup.yardsticks.sum_stretches(), setup.total, 1e-5); });
  add("sum/opencl", [&] { expect(sum(setup.all).item<float>(), setup.total, 1e-7); });
}

// The shortest time whose name starts with `prefix`, or NaN.
double fastest(const Figures& figures, const std::string& prefix) {
  double best = NAN;
  for (const auto& [name, seconds] : figures) {
    if (name.starts_with(prefix)) best = std::fmin(best, seconds);
  }
  return best;
}

void print_ratios(const Figures& figures, bool on_gpu) {
  constexpr double quarter_gigabytes = quarter * sizeof(float) / 1e9;
  const double copy_rate = 2 * quarter_gigabytes / fastest(figures, "copy/");
  const auto verdict = [](double ratio, double target) {
    return fmt::format("{:.2f} (>= {} {})", ratio, target, ratio >= target ? "met" : "MISSED");
  };
  fmt::print("\n{}: a copy moves {:.1f} GB/s\n",
             devices()[static_cast<std::size_t>(default_device().number()) + 1].name, copy_rate);
  for (const std::string job : {"triad", "sum"}) {
    const double seconds = fastest(figures, job + "/opencl");
    if (std::isnan(seconds)) continue;
    const double rate = 4 * quarter_gigabytes / seconds;  // both move four quarters
    fmt::print(
        "  {:<6}{:>8.1f} GB/s   over the fastest hand-written kernel {}   over the copy {}\n", job,
        rate, verdict(fastest(figures, job + "/by_hand") / seconds, 0.7),
        on_gpu ? verdict(rate / copy_rate, 0.85) : fmt::format("{:.2f}", rate / copy_rate));
  }
}

}  // namespace
}  // namespace ingot::bench

int main(int argc, char** argv) {
  using namespace ingot;
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  try {
    if (default_device().is_cpu()) set_default_device(Device::opencl());
    bench::Setup setup(bench::make_values());
    bench::add_benchmarks(setup);
    bench::add_device_products();
    bool failed = false;
    const bench::Figures figures = bench::run_benchmarks(failed);
    bench::print_ratios(figures, setup.yardsticks.on_gpu());
    bench::print_device_products(figures);
    return failed ? 1 : 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
