// The optional parts of the library under test. Tests ask at run time, so that every configuration
// shares their objects.
#pragma once

#include <boost/test/tree/decorator.hpp>

namespace ingot::test {

enum class Component { asmjit, llvm, opencl };

bool built_with(Component component);

/// Decorates a test or suite that is skipped without the component.
inline auto needs(Component component) {
  return boost::unit_test::precondition(
      [component](boost::unit_test::test_unit_id) { return built_with(component); });
}

}  // namespace ingot::test
