// Choosing a device, moving arrays, and what happens when a device cannot do the work.
#include <iostream>
#include <thread>

#include "test/support/components.hpp"
#include "test/support/opencl.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

std::string attempt(Device device) {
  try {
    const DeviceScope scope(device);
    const auto total = sum(arange(1000) * 2).item<dim_t>();
    return fmt::format("{} by {}", total, history().back().executor);
  } catch (const ResourceError& error) {
    return fmt::format("ResourceError: {}", error.what());
  }
}

Verdict says(const std::string& output, std::initializer_list<std::string_view> words) {
  for (const std::string_view word : words) {
    if (output.find(word) != std::string::npos) continue;
    Verdict verdict(false);
    verdict.message() << '"' << word << "\" is not in: " << output;
    return verdict;
  }
  return true;
}

std::string report_with(std::vector<std::string> variables) {
  variables.emplace_back("INGOT_EXECUTOR=interpreter");
  return output_of_test("device_children/report", variables);
}

// PoCL adds these options to every build, which makes it a faulty device.
std::string report_with_pocl_options(const std::string& options, bool consent = false) {
  return report_with(
      {"POCL_EXTRA_BUILD_FLAGS=" + options, fmt::format("INGOT_ALLOW_INEXACT={:d}", consent)});
}

bool on_pocl() { return device_under_test().driver.starts_with("Portable Computing Language"); }

}  // namespace

// What the tests below run in fresh processes.
BOOST_AUTO_TEST_SUITE(device_children, *boost::unit_test::disabled())

BOOST_AUTO_TEST_CASE(report) {
  std::cout << "device: " << attempt(default_device()) << "\ncpu: " << attempt(Device::cpu());
  for (const DeviceInfo& info : devices()) {
    std::cout << '\n'
              << info.device << " usable=" << info.usable << " exact=" << info.exact << ' '
              << info.reason;
  }
}

BOOST_AUTO_TEST_CASE(llvm_then_opencl) {
  std::cout << attempt(Device::cpu()) << ", " << attempt(default_device());
}

BOOST_AUTO_TEST_CASE(opencl_then_llvm) {
  std::cout << attempt(default_device()) << ", " << attempt(Device::cpu());
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(opencl_devices)

BOOST_AUTO_TEST_CASE(the_device_under_test_is_listed_and_exact) {
  BOOST_TEST(devices().front().device == Device::cpu());
  const DeviceInfo info = device_under_test();
  BOOST_TEST(info.device == default_device());
  BOOST_TEST(!info.name.empty());
  BOOST_TEST(info.exact, info.reason);
  BOOST_TEST(info.limits.argument_bytes >= 1024);
}

BOOST_AUTO_TEST_CASE(a_scope_sets_the_default_of_its_own_thread) {
  const Device usual = default_device();
  {
    const DeviceScope outer(Device::cpu());
    BOOST_TEST(ones({2}).device() == Device::cpu());
    {
      const DeviceScope inner(usual);
      BOOST_TEST(array({1, 2}).device() == usual);
    }
    BOOST_TEST(default_device() == Device::cpu());
    Device elsewhere = Device::cpu();
    std::jthread([&] { elsewhere = default_device(); }).join();
    BOOST_TEST(elsewhere == usual);
  }
  BOOST_TEST(default_device() == usual);
  set_default_device(Device::cpu());
  BOOST_TEST(arange(3).device() == Device::cpu());
  set_default_device(usual);
}

BOOST_AUTO_TEST_CASE(arrays_move_only_when_told) {
  const Host bits = random_bits(f32, {30, 7}, 1);
  const Array there = to_array(bits);
  const Array here = transpose(there).to(Device::cpu());
  BOOST_TEST(here.device() == Device::cpu());
  BOOST_TEST(same_bits(transpose(here.to(default_device())), bits));
  CHECK_REJECTS(there + transpose(here), "cpu", "opencl");
}

BOOST_AUTO_TEST_CASE(a_missing_device_is_named) {
  const auto missing = static_cast<int>(devices().size()) - 1;
  BOOST_TEST(says(attempt(Device::opencl(missing)),
                  {"ResourceError", fmt::format("opencl:{}: no such device", missing)}));
  CHECK_REJECTS(Device::opencl(-1), "Device::opencl", "-1");
  for (const std::string text : {"opencl:", "opencl:-1", "opencl:1x", "opencl:99999999999"}) {
    BOOST_TEST(says(report_with({"INGOT_DEVICE=" + text}), {"INGOT_DEVICE", text, "opencl:N"}));
  }
}

BOOST_AUTO_TEST_CASE(without_a_driver_the_cpu_works) {
  const TempFolder no_drivers;
  const std::string output = report_with({"OCL_ICD_VENDORS=" + no_drivers.path().string()});
  BOOST_TEST(says(output, {"device: ResourceError", "no OpenCL driver", "cpu: 999000"}));
  BOOST_TEST(output.ends_with("cpu usable=1 exact=1 "), output);
}

BOOST_AUTO_TEST_CASE(an_inexact_device_needs_consent, *skip_unless(on_pocl, "needs PoCL")) {
  BOOST_TEST(says(report_with_pocl_options("-cl-denorms-are-zero"),
                  {"device: ResourceError", "INGOT_ALLOW_INEXACT", "cpu: 999000",
                   "usable=1 exact=0 in f32, subnormals are flushed"}));
  BOOST_TEST(says(report_with_pocl_options("-cl-denorms-are-zero", true),
                  {"device: 999000 by opencl", "exact=0"}));
  BOOST_TEST(says(report_with_pocl_options("-cl-fast-relaxed-math"), {"exact=0", "reassociated"}));
}

BOOST_AUTO_TEST_CASE(a_failed_build_quotes_the_driver, *skip_unless(on_pocl, "needs PoCL")) {
  BOOST_TEST(says(report_with_pocl_options("-Dgroup=1"),
                  {"device: ResourceError: opencl:", "cannot build", "expected identifier",
                   "cpu: 999000", "usable=0"}));
}

BOOST_AUTO_TEST_CASE(exhausted_memory_loses_nothing) {
  const Array kept = eval(arange(1 << 16));
  const Array large = arange(1 << 20) * 2;
  CHECK_THROWS(ResourceError, eval(arange(dim_t{1} << 44)), "opencl:");
  {
    const ScopedDeviceLimits limits({.memory_bytes = (8 << 20) + 4096});
    CHECK_THROWS(ResourceError, eval(large), "opencl:", "memory");
    CHECK_THROWS(ResourceError, array(std::vector<float>(3 << 20)), "array:", "(3145728", "12 MiB",
                 "use the CPU");
    BOOST_TEST(sum(kept).item<dim_t>() == dim_t{65535} * 32768);
  }
  BOOST_TEST(eval(large)(-1).item<dim_t>() == (2 << 20) - 2);
  const ScopedMemoryLimit limit(1 << 20);
  CHECK_THROWS(ResourceError, large.to(Device::cpu()), "to:", "(1048576", "8 MiB",
               "raise the limit");
}

BOOST_AUTO_TEST_CASE(without_f64_every_f32_program_runs) {
  const ScopedDeviceLimits limits({.f64 = false});
  BOOST_TEST(same_as_on_cpu([] {
    const Array x = eval(random::Generator(1).normal({3, 500}));
    return std::vector{sin(x * 1e9) + pow(abs(x), x) + lgamma(x),
                       mean(x),
                       stddev(x),
                       norm(x),
                       layer_norm(x),
                       softmax(x),
                       cumsum(x, {.axis = 1}),
                       exact_sum(x),
                       histogram(x, {.bins = 8, .weights = x}),
                       linspace(0, 1, 11),
                       arange(0.5, 9.0, 0.25, f32),
                       x.astype(bf16).astype(i64)};
  }));
  BOOST_TEST((array({1.5F}) * 2).item<double>() == 3);
  BOOST_TEST(arange(3).to_vector<double>().back() == 2);
  CHECK_REJECTS(eval(mean(arange(5))), "opencl:", "f64", "astype(f32)");
  CHECK_REJECTS(eval(ones({3}, f64) * 2), "opencl:", "f64");
}

BOOST_AUTO_TEST_CASE(bad_limits_are_refused) {
  const Device device = default_device();
  CHECK_REJECTS(set_device_limits(Device::cpu(), {}), "set_device_limits", "OpenCL");
  CHECK_REJECTS(set_device_limits(device, {.memory_bytes = -1}), "memory_bytes", "-1");
  CHECK_REJECTS(set_device_limits(device, {.buffer_bytes = 8}), "buffer_bytes", "4096");
  CHECK_REJECTS(set_device_limits(device, {.argument_bytes = 8}), "argument_bytes", "256");
  CHECK_REJECTS(set_device_limits(device, {.launch_elements = 8}), "launch_elements", "1024");
}

// With both caches off, so that each copy of LLVM has to compile.
BOOST_AUTO_TEST_CASE(our_llvm_and_the_drivers_share_a_process, *needs(Component::llvm)) {
  const std::vector<std::string> cold{"INGOT_EXECUTOR=llvm", "INGOT_CACHE_DIR=off",
                                      "POCL_KERNEL_CACHE=0"};
  BOOST_TEST(output_of_test("device_children/llvm_then_opencl", cold) ==
             "999000 by llvm, 999000 by opencl");
  BOOST_TEST(output_of_test("device_children/opencl_then_llvm", cold) ==
             "999000 by opencl, 999000 by llvm");
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
