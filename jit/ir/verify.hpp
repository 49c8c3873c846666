// Checks the rules that executors rely on.
#pragma once

#include "jit/ir/program.hpp"

namespace ingot::ir {

/// Throws `Error`, naming the instruction and the rule, if `program` is ill-formed.
void verify(const Program& program);

}  // namespace ingot::ir
