// Checking that indices, ids and counts are in range, which may take an evaluation.
#pragma once

#include <optional>
#include <string_view>

#include "runtime/ops/arguments.hpp"

namespace ingot::ops {

/// The least and greatest of some integers.
struct Extremes {
  dim_t least = 0;
  dim_t greatest = -1;
};

/// Whether `a` reads borrowed memory or a file, so that its elements may change.
bool may_change(const Array& a);

/// The extremes of integers that are not traced, unless reading them all could cost far more than
/// an operation on them.
std::optional<IntegerLimits> measured_limits(const Array& a);

/// The extremes of the integers in `a`, which the operation calls `noun`. Throws if `a` has another
/// type, or a value outside [first, last]. Nothing is evaluated for a few stored integers, or for
/// an array that was checked before and cannot have changed. The caller opens an `OwnReads`.
Extremes checked_extremes(std::string_view operation, std::string_view noun, const Array& a,
                          dim_t first, dim_t last);

struct InRange {
  /// What the operation must use in place of the array that was checked.
  Array values;
  /// None is less.
  dim_t least;
};

/// The same check, which evaluates nothing if the type's range is within bounds. Traced integers
/// are proven to be in range, or else are checked whenever they are computed.
InRange checked_range(std::string_view operation, std::string_view noun, const Array& a,
                      dim_t first, dim_t last);

/// Indices in [-extent, extent), checked in that way, as i64 in [0, extent).
Array checked_indices(std::string_view operation, const Array& indices, dim_t extent);

}  // namespace ingot::ops
