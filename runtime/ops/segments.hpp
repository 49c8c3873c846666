// Checking the ids by which elements are grouped.
#pragma once

#include <optional>
#include <string_view>

#include "ingot/integers.hpp"

namespace ingot::ops {

struct Groups {
  dim_t count;
  /// Each is checked against the count.
  Array ids;
};

/// By default there is one group more than the greatest id.
Groups checked_groups(std::string_view operation, const Array& ids, std::optional<dim_t> count);

/// The rows of an array, in groups that each give one row of a result.
struct Segments {
  /// Of the result.
  Shape shape;
  /// The i64 group of each row.
  Array ids;
  /// The i64 row-major position in the result that each element goes to.
  Array slots;
};

/// For the arguments of `segment_sum`.
Segments checked_segments(std::string_view operation, const Array& a, const Integers& ids,
                          std::optional<dim_t> count);

}  // namespace ingot::ops
