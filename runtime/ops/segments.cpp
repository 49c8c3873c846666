#include "runtime/ops/segments.hpp"

#include <algorithm>

#include "ingot/operators.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/ops/extremes.hpp"
#include "runtime/ops/positions.hpp"

namespace ingot::ops {

Groups checked_groups(std::string_view operation, const Array& ids, std::optional<dim_t> count) {
  if (ids.dtype() == boolean && count.value_or(0) >= 2) return {*count, ids};
  const Array numbers = ids.dtype() == boolean ? ids.astype(u8) : ids;
  if (!count) {
    const graph::OwnReads reads(operation,
                                "the result's shape depends on the ids; give the number of groups");
    return {checked_extremes(operation, "id", numbers, 0, graph::max_elements - 1).greatest + 1,
            ids};
  }
  if (*count < 0) reject(operation, "expected a length of at least 0, got {}", *count);
  const Array checked = checked_range(operation, "id", numbers, 0, *count - 1).values;
  return {*count, checked};
}

Segments checked_segments(std::string_view operation, const Array& a, const Integers& ids,
                          std::optional<dim_t> count) {
  const Array given = ids.beside(a);
  const Shape whole = a.shape();
  const Shape leading = given.shape();
  if (leading.empty() || leading.size() > whole.size() ||
      !std::equal(leading.begin(), leading.end(), whole.begin())) {
    reject(operation, "expected ids that span the first axes of shape {}, got shape {}", whole,
           leading);
  }
  const Groups groups = checked_groups(operation, given, count);
  const Array rows = groups.ids.astype(i64);
  Shape shape{groups.count};
  if (leading == whole) return {shape, rows, rows};

  graph::Strided within_row = graph::Strided::whole(whole);
  const dim_t row_length = within_row.strides[leading.size() - 1];
  for (dim_t axis = 0; axis < leading.size(); ++axis) within_row.strides[axis] = 0;
  for (dim_t axis = leading.size(); axis < whole.size(); ++axis) shape.push_back(whole[axis]);
  graph::checked_volume(operation, shape);
  const Array row_starts = spread(groups.ids, whole, 0).astype(i64) * row_length;
  return {shape, rows, row_starts + mapped_positions(within_row, a.device())};
}

}  // namespace ingot::ops
