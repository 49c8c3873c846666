// Settings from the environment and from the API, and what Ingot reports of its work.
#include <iostream>
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(settings)

namespace {

/// What a new process prints when it evaluates a sum with these variables set.
std::string output_with(const std::vector<std::string>& variables) {
  return output_of_test("settings/report", variables);
}

}  // namespace

// The cases below run this one again in new processes.
BOOST_AUTO_TEST_CASE(report) {
  try {
    BOOST_TEST(sum(eval(arange(1'000'000))).item<dim_t>() == 499'999'500'000);
    std::cout << "threads=" << threads() << " limit=" << memory_limit() << ' '
              << history().back().executor << '\n';
  } catch (const UsageError& error) {
    std::cout << "UsageError: " << error.what() << '\n';
  }
}

BOOST_AUTO_TEST_CASE(variables_are_read) {
  BOOST_TEST(output_with({"INGOT_THREADS=5", "INGOT_MEMORY_LIMIT=2G", "INGOT_EXECUTOR=interpreter",
                          "INGOT_DEVICE=cpu"}) == "threads=5 limit=2147483648 interpreter\n");
}

BOOST_AUTO_TEST_CASE(a_bad_variable_is_named_with_its_choices) {
  const std::vector<std::array<std::string, 3>> cases{
      {"INGOT_EXECUTOR", "gcc", "interpreter"}, {"INGOT_DEVICE", "cuda", "opencl"},
      {"INGOT_THREADS", "0", "number"},         {"INGOT_THREADS", "2x", "number"},
      {"INGOT_MEMORY_LIMIT", "-1G", "bytes"},   {"INGOT_MEMORY_LIMIT", "lots", "bytes"},
      {"INGOT_LOG", "loud", "number"}};
  for (const auto& [variable, value, choice] : cases) {
    const std::string output =
        output_with({"INGOT_DEVICE=cpu", fmt::format("{}={}", variable, value)});
    for (const std::string& word : {"UsageError: " + variable, value, choice}) {
      BOOST_TEST(output.find(word) != std::string::npos, word << " is not in: " << output);
    }
  }
}

BOOST_AUTO_TEST_CASE(nothing_is_printed_unless_asked_for) {
  BOOST_TEST(std::ranges::count(output_with({"INGOT_LOG=0"}), '\n') == 1);
  BOOST_TEST(std::ranges::count(output_with({"INGOT_LOG=1"}), '\n') == 3);
}

BOOST_AUTO_TEST_CASE(kernels_are_dumped_when_asked_for) {
  const TempFolder folder;
  output_with({"INGOT_DUMP_DIR=" + folder.file("dump")});
  BOOST_TEST(!std::filesystem::is_empty(folder.file("dump")));
}

BOOST_AUTO_TEST_CASE(dumping_can_be_switched_on_and_off_by_the_program) {
  const TempFolder folder;
  set_dump_dir(folder.file("dump"));
  BOOST_TEST(dump_dir() == folder.file("dump"));
  eval(arange(9) ^ 5);
  set_dump_dir("");
  BOOST_TEST(std::filesystem::remove_all(folder.file("dump")) > 1U);
  eval(arange(9) | 5);
  BOOST_TEST(std::filesystem::is_empty(folder.path()));
}

BOOST_AUTO_TEST_CASE(a_bad_value_leaves_the_setting_as_it_was) {
  const ScopedThreads scoped(3);
  CHECK_REJECTS(set_threads(0), "set_threads", "0");
  CHECK_REJECTS(set_threads(1 << 20), "set_threads", "1024");
  CHECK_REJECTS(set_memory_limit(-5), "set_memory_limit", "-5");
  CHECK_REJECTS(set_log_level(9), "set_log_level", "9");
  BOOST_TEST(threads() == 3);
}

BOOST_AUTO_TEST_CASE(history_names_the_executor_under_test) {
  const Array x = array({1.F, 2.F, 3.F});
  for (const Array& result : {x * 2, sum(x), cumsum(x)}) {
    const dim_t launches = stats().launches;
    eval(result);
    BOOST_TEST(stats().launches == launches + 1);
    const LaunchRecord last = history().back();
    BOOST_TEST(last.elements == 3);
    BOOST_TEST(last.seconds > 0);
    if (executor_under_test() != "auto") BOOST_TEST(last.executor == executor_under_test());
  }
}

BOOST_AUTO_TEST_CASE(history_keeps_the_latest_launches_in_order) {
  for (dim_t length = 2; length <= 300; ++length) eval(arange(length) + 1);
  const std::vector<LaunchRecord> launches = history();
  BOOST_TEST_REQUIRE(launches.size() == 256U);
  BOOST_TEST(launches.front().elements == 45);
  BOOST_TEST(launches.back().elements == 300);
  BOOST_TEST(std::ranges::is_sorted(launches, {}, &LaunchRecord::start_seconds));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
