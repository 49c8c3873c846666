// Ingot in a process that forks.
#include <atomic>
#include <thread>
#include "ingot/exchange.hpp"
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

// It watches the memory to fork at the right time, which the thread sanitizer takes for a race.
#ifndef __SANITIZE_THREAD__
BOOST_AUTO_TEST_CASE(a_child_never_reads_a_write_in_place_that_the_fork_interrupted,
                     *skip_if(on_opencl, "no child can use the device")) {
  const ScopedThreads scoped(1);
  for (int round = 0; round < 3; ++round) {
    Array x = eval(ones({30'000'000}));
    const auto* const watched = static_cast<const volatile float*>(lend(x).data) + 1000;
    x += 1;
    const std::jthread worker([&] { eval(x); });
    while (*watched == 1) std::this_thread::yield();
    BOOST_TEST(true_in_child([&] {
      try {
        return all(x == 2).item<bool>();
      } catch (const ResourceError& error) {
        return std::string_view(error.what()).find("fork") != std::string_view::npos;
      }
    }));
  }
}
#endif

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
