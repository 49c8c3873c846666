// Counts and sums by integer id, and the exact sum.
#include "ingot/group.hpp"

#include <algorithm>

#include "ingot/operators.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/extremes.hpp"
#include "runtime/ops/positions.hpp"
#include "runtime/ops/totals.hpp"

namespace ingot {
namespace {

using graph::Strided;

struct Groups {
  dim_t count;
  // Each is checked against the count.
  Array ids;
};

Groups checked_groups(std::string_view operation, const Array& ids, std::optional<dim_t> count) {
  if (ids.dtype() == boolean && count.value_or(0) >= 2) return {*count, ids};
  const Array numbers = ids.dtype() == boolean ? ids.astype(u8) : ids;
  if (!count) {
    const graph::OwnReads reads(operation,
                                "the result's shape depends on the ids; give the number of groups");
    return {
        ops::checked_extremes(operation, "id", numbers, 0, graph::max_elements - 1).greatest + 1,
        ids};
  }
  if (*count < 0) reject(operation, "expected a length of at least 0, got {}", *count);
  const Array checked = ops::checked_range(operation, "id", numbers, 0, *count - 1).values;
  return {*count, checked};
}

}  // namespace

Array bincount(const Array& ids, std::optional<dim_t> length) {
  return bincount(ids, length, graph::constant(1, ids.shape(), i64, ids.device()));
}

Array bincount(const Array& ids, std::optional<dim_t> length, const Array& weights) {
  const Array amounts = ops::broadcast("bincount", weights, ids.shape());
  ops::check_terms("bincount", amounts);
  const Groups groups = checked_groups("bincount", ids, length);
  return ops::totals("bincount", {groups.count}, groups.ids.astype(i64), amounts);
}

Array segment_sum(const Array& a, const Integers& ids, std::optional<dim_t> segments) {
  const Array given = ids.beside(a);
  const Shape whole = a.shape();
  const Shape leading = given.shape();
  if (leading.empty() || leading.size() > whole.size() ||
      !std::equal(leading.begin(), leading.end(), whole.begin())) {
    reject("segment_sum", "expected ids that span the first axes of shape {}, got shape {}", whole,
           leading);
  }
  ops::check_terms("segment_sum", a);
  const auto [count, rows] = checked_groups("segment_sum", given, segments);
  Shape shape{count};
  if (leading == whole) return ops::totals("segment_sum", shape, rows.astype(i64), a);

  Strided within_row = Strided::whole(whole);
  const dim_t row_length = within_row.strides[leading.size() - 1];
  for (dim_t axis = 0; axis < leading.size(); ++axis) within_row.strides[axis] = 0;
  for (dim_t axis = leading.size(); axis < whole.size(); ++axis) shape.push_back(whole[axis]);
  const Array row_starts = ops::spread(rows, whole, 0).astype(i64) * row_length;
  const Array slots = row_starts + ops::mapped_positions(within_row, a.device());
  return ops::totals("segment_sum", shape, slots, a);
}

Array exact_sum(const Array& a, const ReduceOptions& options) {
  const std::uint32_t axes = ops::checked_axes("exact_sum", options.axis, a.ndim());
  const DType dtype = options.dtype.value_or(a.dtype());
  if (!is_floating(dtype)) return sum(a, options);
  Shape with_ones = a.shape();
  Shape without;
  for (dim_t axis = 0; axis < a.ndim(); ++axis) {
    if (graph::has_axis(axes, axis)) {
      with_ones[axis] = 1;
    } else {
      without.push_back(a.dim(axis));
    }
  }
  const Array slots = ops::spread(graph::positions(with_ones, a.device()), a.shape(), 0);
  return ops::totals("exact_sum", options.keepdims ? with_ones : without, slots, a.astype(dtype),
                     false);
}

}  // namespace ingot
