// Turns a routine into an LLVM function: the loops over rows and lanes, around copies of its body.
#pragma once

#include "jit/llvm/layout.hpp"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace ingot::orc {

inline constexpr const char* entry_name = "routine";

/// Adds the function `entry_name`, of the type `Entry`, to the module.
llvm::Function* translate(const ir::Program& routine, const Target& target, llvm::Module& module);

}  // namespace ingot::orc
