// Checking that indices, ids and counts are in range, which takes an evaluation.
#pragma once

#include <string_view>

#include "ingot/array.hpp"

namespace ingot::ops {

/// The least and greatest of some integers.
struct Extremes {
  dim_t least = 0;
  dim_t greatest = -1;
};

/// Evaluates the extremes of the integers in `a`, which the operation calls `noun`. Throws if `a`
/// has another type, or a value outside [first, last].
Extremes checked_extremes(std::string_view operation, std::string_view noun, const Array& a,
                          dim_t first, dim_t last);

/// The same, but gives the type's range without evaluating anything if that is within bounds.
Extremes checked_range(std::string_view operation, std::string_view noun, const Array& a,
                       dim_t first, dim_t last);

}  // namespace ingot::ops
