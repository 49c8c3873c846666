// The order of complex numbers, which is NumPy's: by real parts and then by imaginary ones. After
// those come the numbers whose imaginary part is NaN, whose real part is, and whose both are.
#pragma once

#include "ingot/sort.hpp"
#include "jit/ir/builder.hpp"

namespace ingot::ops {

ir::Value complex_sorts_before(ir::Value a, ir::Value b);

/// `sort`, `argsort` and `top_k` along the last axis.
Array complex_sort(const Array& lines, bool descending);
Array complex_argsort(const Array& lines, bool descending);
TopK complex_top_k(const Array& lines, dim_t k, bool descending);

}  // namespace ingot::ops
