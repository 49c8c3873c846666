// Ingot in a process that forks.
#include <atomic>
#include <thread>
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(processes)

namespace {

constexpr dim_t count = 3'000'000;

bool sum_is_right(const Array& a) { return sum(a * 2).item<dim_t>() == count * (count - 1); }

bool works_in_child(const Array& a) {
  return true_in_child([&] {
    // The second expression is a kernel that the parent never compiled.
    if (!on_opencl()) return sum_is_right(a) && max(a % 1000 - 1).item<int>() == 998;
    try {
      sum_is_right(a);
    } catch (const Error& error) {
      return std::string_view(error.what()).find("fork") != std::string_view::npos;
    }
    return false;
  });
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_child_computes_after_a_threaded_sum_or_on_opencl_says_why_not) {
  const ScopedThreads scoped(3);
  const Array a = eval(arange(count));
  BOOST_TEST(sum_is_right(a));
  BOOST_TEST(works_in_child(a));
  BOOST_TEST(sum_is_right(a));
}

BOOST_AUTO_TEST_CASE(a_fork_may_come_while_another_thread_computes) {
  const Array a = eval(arange(count));
  std::atomic<bool> right = true;
  {
    const std::jthread worker([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) right = right && sum_is_right(a);
    });
    for (int round = 0; round < 8; ++round) BOOST_TEST(works_in_child(a));
  }
  BOOST_TEST(right);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
