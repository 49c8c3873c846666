// Wraps instructions so that their results are specified for any operands, as expansions must.
#pragma once

#include <vector>

#include "jit/ir/arithmetic.hpp"

namespace ingot::test {

/// The instructions that take only operands of `type`.
std::vector<ir::Op> instructions_on(ir::Type type);

/// `op` of as many of the operands as it takes. A NaN that it computes is left unspecified.
ir::Value defined(ir::Op op, ir::Value a, ir::Value b, ir::Value c);
ir::Value defined_convert(ir::Value a, ir::Type to);

/// Replaces any NaN by one particular NaN, and a mask by an i32.
ir::Value observable(ir::Value a);

/// Element `lane` of the given row, in a buffer whose rows are `length` apart.
ir::Address in_row(int buffer, ir::Type type, ir::Value row, ir::Value length);

}  // namespace ingot::test
