// The order of complex numbers, which is NumPy's: by real parts and then by imaginary ones. After
// those come the numbers whose imaginary part is NaN, whose real part is, and whose both are.
#pragma once

#include "ingot/array.hpp"
#include "jit/ir/builder.hpp"

namespace ingot::ops {

ir::Value complex_sorts_before(ir::Value a, ir::Value b);

/// The i64 positions along the last axis from which a stable sort takes its elements.
Array complex_order(const Array& lines, bool descending);
/// The first `k` of those, in memory that does not grow with the axis.
Array first_of_complex_order(const Array& lines, dim_t k, bool descending);

/// The elements at such positions.
Array picked(const Array& lines, const Array& positions);

}  // namespace ingot::ops
