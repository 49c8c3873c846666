// Puts a freshly built program in its final form.
#pragma once

#include "jit/ir/program.hpp"

namespace ingot::ir {

/// Removes what no result or store needs, and sorts the rest by rate.
void tidy(Program& program);

}  // namespace ingot::ir
