// Sums by slot, which are the same for every order of their terms.
#pragma once

#include <string_view>

#include "ingot/array.hpp"

namespace ingot::ops {

/// Rejects more values than `totals` can sum. It is for callers that would first read them all.
void check_terms(std::string_view operation, const Array& values);

/// An array of `shape` in which each element is the sum of the `values` whose i64 slot is its
/// row-major position. `slots` has the shape of `values`, and is in range. Floating-point values
/// give their exact sum rounded once, and complex ones that of each part; others give i64, or u64
/// if unsigned. Slots that stay the same along an axis have a faster schedule if they share no pass
/// with other totals.
Array totals(std::string_view operation, const Shape& shape, const Array& slots,
             const Array& values, bool shares_pass = true);

}  // namespace ingot::ops
