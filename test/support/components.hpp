// The optional parts of the library under test. Tests ask at run time, so that every configuration
// shares their objects.
#pragma once

#include "test/support/skip.hpp"

namespace ingot::test {

enum class Component { asmjit, llvm, opencl };

bool built_with(Component component);

/// Decorates a test or suite that is skipped without the component.
inline auto needs(Component component) {
  return skip_unless([component] { return built_with(component); },
                     "this build leaves out a component that it needs");
}

}  // namespace ingot::test
