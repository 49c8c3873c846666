// The primitives that write where their data says.
#pragma once

#include <span>

#include "ingot/array.hpp"

namespace ingot::primitives {

/// `base` with `values` (of its type) written at the row-major positions in the i64 array `at`, of
/// the same shape. The last duplicate wins. Positions out of range are clamped.
Array scatter(const Array& base, const Array& at, const Array& values);

/// `length` i64 totals. The operands are up to `max_operands / 2` pairs of i64 arrays of one shape,
/// (bin, amount); each amount is added to its bin. Bins out of range are clamped.
/// If one pair has floating amounts instead, its bins number the long accumulators, with all the
/// limbs of that type, that the totals form.
Array bins(dim_t length, std::span<const Array> pairs);

}  // namespace ingot::primitives
