// Checks that need a process in which Ingot has not started yet.
#pragma once

#include <boost/test/results_collector.hpp>
#include <iostream>

#include "test/support/test.hpp"

namespace ingot::test {

/// Runs `checks` in a child, and fails if any of them does. The parent must never use Ingot.
inline void check_in_child(const std::function<void()>& checks) {
  const auto failures = [] {
    using namespace boost::unit_test;
    return results_collector.results(framework::current_test_case().p_id).p_assertions_failed.get();
  };
  std::cout.flush();
  BOOST_TEST(true_in_child([&] {
    const auto before = failures();
    checks();
    std::cout.flush();
    return failures() == before;
  }));
}

}  // namespace ingot::test
