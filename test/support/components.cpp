#include "test/support/components.hpp"

namespace ingot::test {

bool built_with(Component component) {
  switch (component) {
    case Component::asmjit: return INGOT_WITH_ASMJIT;
    case Component::llvm: return INGOT_WITH_LLVM;
    case Component::opencl: return INGOT_WITH_OPENCL;
  }
  return false;
}

}  // namespace ingot::test
