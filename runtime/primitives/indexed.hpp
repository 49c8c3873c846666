// The primitives that write where their data says.
#pragma once

#include <span>

#include "ingot/array.hpp"
#include "runtime/graph/function.hpp"

namespace ingot::primitives {

/// `base` with `values` (of its type) written at the row-major positions in the i64 array `at`, of
/// the same shape. The last duplicate wins. Positions out of range are clamped.
Array scatter(const Array& base, const Array& at, const Array& values);

/// `length` i64 totals. The operands are up to `max_operands / 2` pairs of i64 arrays of one shape,
/// (bin, amount); each amount is added to its bin. Bins out of range are clamped.
/// If one pair has floating amounts instead, each bin is a row: a long accumulator with all the
/// limbs of that type. Totals of one pair and one length may share a pass.
Array bins(dim_t length, std::span<const Array> pairs, bool shares_pass = true);

/// The greatest of the 32- or 64-bit `keys` in each of `length` slots, compared as unsigned, or 0
/// if it has none.
Array greatest_keys(dim_t length, const Array& slots, const Array& keys);

/// The exact sum of the floating `terms` in each of `length` slots as an f64: rounded to nearest if
/// they are f64, and else to odd. Only the CPU can run it, in one tile. Its evaluation throws
/// ResourceError if that does not fit, or the sums take more than `most_bytes` besides the result.
Array rounded_sums(dim_t length, const Array& slots, const Array& terms, dim_t most_bytes);
bool has_rounded_sums(const graph::Function& function);

}  // namespace ingot::primitives
