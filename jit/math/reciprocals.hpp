// Integer division by a number that all lanes share, as a multiplication that vectors can do.
#pragma once

#include "jit/ir/program.hpp"

namespace ingot::math {

/// The same routine, but that each division of a lane's value by a uniform one multiplies by a
/// reciprocal. That is worked out once a call or row, so a new divisor needs no new code.
ir::Program with_reciprocals(ir::Program routine);

}  // namespace ingot::math
