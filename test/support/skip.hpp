// Decorators for cases that apply only to some devices, executors or machines.
#pragma once

#include <boost/test/unit_test.hpp>
#include <functional>
#include <iostream>
#include <utility>

namespace ingot::test {

/// Skips a case or suite unless `applies()`, which is asked just before it would run. Prints the
/// reason, since Boost.Test's usual log level does not.
inline auto skip_unless(std::function<bool()> applies, const char* reason) {
  namespace unit = boost::unit_test;
  return unit::precondition([applies = std::move(applies), reason](unit::test_unit_id id) {
    boost::test_tools::assertion_result result(applies());
    if (!result) {
      result.message() << reason;
      std::cout << "skipped " << unit::framework::get(id, unit::TUT_ANY).full_name() << ": "
                << reason << '\n';
    }
    return result;
  });
}

inline auto skip_if(std::function<bool()> condition, const char* reason) {
  return skip_unless(std::not_fn(std::move(condition)), reason);
}

}  // namespace ingot::test
