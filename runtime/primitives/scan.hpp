// Scans. Halving the scanned positions follows the fixed tree: the first half inherits the carry,
// and the second gets its merge with the first's total.
#pragma once

#include "ingot/array.hpp"
#include "runtime/graph/operation.hpp"

namespace ingot::primitives {

Array scan(const graph::Reduction& reduction, DType dtype, dim_t axis, const Array& operand);

}  // namespace ingot::primitives
