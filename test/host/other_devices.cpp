// Devices and drivers that are not at hand: choosing among them, their limits and their programs.
#include <fstream>

#include "test/host/child.hpp"
#include "test/host/faulty_driver.hpp"
#include "test/host/mock_devices.hpp"
#include "test/support/opencl.hpp"

namespace ingot::test {
namespace {

const std::string flushing = "-cl-denorms-are-zero";

// 2 + 3 = 5, on the default device.
bool adds() { return (array({2, 2}) + 3).to_vector<int>() == std::vector{5, 5}; }

bool cpu_adds() {
  const DeviceScope scope(Device::cpu());
  return adds();
}

void set_variable(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

Verdict product_agrees() {
  return same_as_on_cpu([] {
    const Array x = eval(to_array(random_bits(i32, {70, 300}, 1))).astype(f32);
    return std::vector{matmul(x, transpose(x))};
  });
}

// What the probe finds if a macro replaces a built-in. That lasts for `then`.
std::string findings_with(
    const std::string& name, const std::string& definition,
    const std::function<void()>& then = [] {}) {
  const TempFolder folder;
  const std::string header = folder.file("faulty.cl");
  std::ofstream(header) << "#include <" INGOT_TEST_BUILTINS ">\n#undef " << name << "\n#define "
                        << name << definition << '\n';
  set_variable("POCL_EXTRA_BUILD_FLAGS", "-D_OPENCL_H_ -DINGOT_BUILTINS=<" + header + ">");
  then();
  return device_under_test().reason;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(other_devices)

BOOST_AUTO_TEST_CASE(gpu_is_the_best_exact_one_and_no_lesser_one_is_opened) {
  check_in_child([] {
    mock.devices = {{.name = "processor", .is_gpu = false, .compute_units = 900},
                    {.name = "integrated", .is_discrete = false, .compute_units = 500},
                    {.name = "small", .compute_units = 10},
                    {.name = "best", .compute_units = 20},
                    {.name = "flushing", .compute_units = 30, .options = flushing},
                    {.name = "busy", .compute_units = 40, .opens = false}};
    set_variable("INGOT_DEVICE", "gpu");
    set_allow_inexact(true);
    BOOST_TEST(default_device() == Device::opencl(3));
    BOOST_TEST(mock.contexts == 3);
    BOOST_TEST(Device::gpu() == Device::opencl(3));
    BOOST_TEST(adds());
    BOOST_TEST(history().back().executor == "opencl");
  });
}

BOOST_AUTO_TEST_CASE(without_an_exact_gpu_the_error_says_why_each_device_was_passed_over) {
  check_in_child([] {
    mock.name = "Acme";
    mock.devices = {{.name = "processor", .is_gpu = false},
                    {.name = "busy", .opens = false},
                    {.name = "flushing", .options = flushing},
                    {.name = "confused", .options = "-Dgroup=1"}};
    set_variable("INGOT_DEVICE", "gpu");
    CHECK_THROWS(ResourceError, adds(), "gpu: no GPU", "opencl:0 (processor, Acme", "is not a GPU",
                 "opencl:1 (busy, Acme", "not available", "opencl:2 (flushing, Acme",
                 "subnormals are flushed", "INGOT_ALLOW_INEXACT", "opencl:3 (confused, Acme",
                 "cannot build");
    BOOST_TEST(cpu_adds());
    set_allow_inexact(true);
    BOOST_TEST(default_device() == Device::opencl(2));
  });
}

BOOST_AUTO_TEST_CASE(a_driver_that_does_not_load_or_finds_no_device_is_named) {
  check_in_child([] {
    const TempFolder vendors;
    std::ofstream(vendors.file("gone.icd")) << vendors.file("libgone.so") << '\n';
    std::ofstream(vendors.file("maths.icd")) << "libm.so.6\n";
    std::ofstream(vendors.file("empty.icd")) << "";
    set_variable("OCL_ICD_VENDORS", vendors.path());
    CHECK_THROWS(ResourceError, adds(), "opencl:0", "gone.icd cannot be loaded", "libgone.so",
                 "libm.so.6 is not an OpenCL driver", "empty.icd", "names no library");
    CHECK_THROWS(ResourceError, Device::gpu(), "gpu:", "gone.icd cannot be loaded");
    BOOST_TEST(cpu_adds());
  });
  check_in_child([] {
    mock = {.name = "Acme", .finds_devices = false};
    CHECK_THROWS(ResourceError, adds(), "opencl:0", "the driver Acme finds no device");
    BOOST_TEST(cpu_adds());
  });
}

BOOST_AUTO_TEST_CASE(a_driver_that_fails_to_build_or_to_run_is_named) {
  check_in_child([] {
    mock = {.devices = {{.name = "card"}}, .name = "Acme", .version = "7.0"};
    BOOST_TEST(device_under_test().exact);
    mock.devices[0].options = "-Dgroup=1";
    CHECK_THROWS(ResourceError, adds(), "opencl:0 (card, Acme 7.0)", "cannot build");
    mock.devices[0].options = "";
    BOOST_TEST(adds());
    fault = {Call::launch, Failure::in_event};
    CHECK_THROWS(ResourceError, adds(), "opencl:0 (card, Acme 7.0)", "lost");
    CHECK_THROWS(ResourceError, Device::gpu(), "opencl:0 (card, Acme 7.0)", "lost");
    BOOST_TEST(cpu_adds());
  });
}

BOOST_AUTO_TEST_CASE(only_pocl_gets_the_forms_for_processors) {
  for (const std::string name : {"Portable Computing Language", "Intel(R) OpenCL"}) {
    check_in_child([&] {
      mock = {.devices = {{.name = "processor", .is_gpu = false}}, .name = name};
      BOOST_TEST(device_under_test().limits.cpu_tuning == name.starts_with("Portable"));
    });
  }
}

BOOST_AUTO_TEST_CASE(a_device_that_promises_no_rounding_is_exact_with_poor_roots) {
  for (const bool promises : {false, true}) {
    check_in_child([&] {
      mock.devices = {{.name = "card", .promises_rounding = promises}};
      const std::string findings = findings_with(
          "sqrt", "(a) (sizeof(a) == 4 ? __builtin_sqrtf(a) * 0x1.000004p0f : __builtin_sqrt(a))",
          [&] { BOOST_TEST((promises || maps_agree(3000))); });
      if (promises) {
        BOOST_TEST(findings.find("in f32, wrong results come from sqrt (") != findings.npos,
                   findings);
      } else {
        BOOST_TEST(findings.empty(), findings);
        BOOST_TEST(mock.latest_options.find("correctly-rounded") == std::string::npos);
      }
    });
  }
}

BOOST_AUTO_TEST_CASE(the_probe_names_the_one_instruction_that_is_wrong) {
  const std::string fused = "(sizeof(a) == 4 ? __builtin_fmaf(a, b, c) : __builtin_fma(a, b, c))";
  const std::array<std::array<std::string, 3>, 2> faults{
      {{"fma",
        "(a, b, c) (sizeof(a) == 4 && c != 0 && __builtin_fabs(c) < 0x1p-126 ? a * b : " + fused +
            ")",
        "in f32, subnormals are flushed or misrounded by fma ("},
       {"rint", "(a) (sizeof(a) == 8 ? __builtin_round(a) : __builtin_rint(a))",
        "in f64, wrong results come from rint ("}}};
  for (const auto& each : faults) {
    check_in_child([&] {
      const std::string findings = findings_with(each[0], each[1]);
      BOOST_TEST(findings.starts_with(each[2]), findings);
      BOOST_TEST(findings.find(';') == findings.npos, findings);
    });
  }
}

// The mock refuses any launch beyond what it has said of the kernel.
BOOST_AUTO_TEST_CASE(a_kernel_that_is_allowed_a_smaller_group_is_built_again) {
  check_in_child([] {
    mock = {.devices = {{.name = "card"}}, .kernel_group_size = 96};
    BOOST_TEST(maps_agree(3000));
    BOOST_TEST(same_as_on_cpu([] {
      const Array x = eval(to_array(random_bits(i32, {3, 5000}, 1))).astype(f32);
      return std::vector{sum(x), cumsum(x, {.axis = 1}), softmax(x), x(x > 0)};
    }));
    BOOST_TEST(product_agrees());
    mock.kernel_group_size = 1;
    CHECK_THROWS(ResourceError, eval(prod(array(std::vector(5000, 1.0)))), "opencl:0 (card");
    BOOST_TEST(adds());
  });
}

BOOST_AUTO_TEST_CASE(a_kernel_that_takes_too_much_local_memory_is_built_again) {
  check_in_child([] {
    mock = {.devices = {{.name = "card"}}, .local_bytes_factor = 12};
    BOOST_TEST(device_under_test().exact);
    const int before = mock.source_builds;
    BOOST_TEST(product_agrees());
    BOOST_TEST(mock.source_builds > before + 1);
    BOOST_TEST(mock.most_local_bytes > 0);
  });
}

BOOST_AUTO_TEST_CASE(a_kernel_has_at_most_255_arguments_whatever_their_bytes) {
  check_in_child([] {
    mock.devices = {{.name = "card", .argument_bytes = 4352}};
    // Each term has a stride along every axis.
    const Shape shape{2, 2, 2, 2, 2, 2, 2, 2};
    Array total = array(std::vector(256, 0), shape);
    for (int i = 1; i <= 40; ++i)
      total = total + permute_dims(array(std::vector(256, i), shape), {7, 6, 5, 4, 3, 2, 1, 0});
    BOOST_TEST(total.to_vector<int>() == std::vector(256, 20 * 41));
    BOOST_TEST(mock.most_arguments > 200);
    BOOST_TEST(mock.most_arguments <= 255);
  });
}

BOOST_AUTO_TEST_CASE(built_programs_outlast_the_process) {
  const TempFolder cache;
  // Each process needs two programs: the probe's and the sum's.
  const auto expect = [&](
                          int builds, int loads, const std::function<void()>& change = [] {}) {
    BOOST_TEST_CONTEXT(builds << " builds and " << loads << " loads")
    check_in_child([&] {
      set_variable("POCL_EXTRA_BUILD_FLAGS", "");
      set_cache_dir(cache.path());
      change();
      BOOST_TEST(adds());
      BOOST_TEST(mock.source_builds == builds);
      BOOST_TEST(mock.binary_loads == loads);
      BOOST_TEST(stats().cache_hits == 2 - builds);
    });
  };
  expect(2, 0);
  expect(0, 2);
  expect(2, 2, [] { mock.takes_binaries = false; });
  std::filesystem::resize_file(*std::filesystem::directory_iterator(cache.path()), 1000);
  expect(1, 1);
  expect(0, 2);
  expect(2, 0, [] { set_cache_dir("off"); });
  expect(2, 0, [] { mock.version = "newer"; });
  expect(2, 0, [] { mock.devices = {{.name = "another", .is_gpu = false}}; });
  expect(2, 0, [] { set_variable("POCL_AFFINITY", "0"); });
  for (int time = 0; time < 2; ++time)
    expect(2, 0, [] { set_variable("POCL_EXTRA_BUILD_FLAGS", "-DUNKNOWN"); });
}

BOOST_AUTO_TEST_CASE(history_gives_the_time_on_the_device_only_when_asked) {
  check_in_child([] {
    BOOST_TEST(adds());
    BOOST_TEST(history().back().device_seconds == 0);
    BOOST_TEST(mock.timed_queues == 0);

    set_device_timing(true);
    set_device_limits(default_device(), {.launch_elements = 1024});
    Array x = array(std::vector(100'000, 1));
    for (const RunOptions& run : {RunOptions{}, RunOptions{.progress = [](auto...) {}}}) {
      x += 1;
      eval(x, run);
      const LaunchRecord record = history().back();
      BOOST_TEST(record.device_seconds > 0);
      BOOST_TEST(record.device_seconds < record.seconds);
    }
    BOOST_TEST(x.to_vector<int>() == std::vector(100'000, 3));
    BOOST_TEST(mock.timed_queues == 1);

    // What a failed launch had run by then counts toward no other.
    fault = {Call::launch, Failure::in_event, 5};
    CHECK_THROWS(ResourceError, eval(x * 2), "lost");
    BOOST_TEST(cpu_adds());
    BOOST_TEST(history().back().device_seconds == 0);
  });
  check_in_child([] {
    set_variable("INGOT_DEVICE_TIMING", "yes");
    CHECK_REJECTS(adds(), "INGOT_DEVICE_TIMING", "0 or 1");
  });
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
