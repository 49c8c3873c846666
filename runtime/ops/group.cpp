// Counts and sums by integer id, and the exact sum.
#include "ingot/group.hpp"

#include <algorithm>

#include "ingot/operators.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/extremes.hpp"
#include "runtime/ops/positions.hpp"
#include "runtime/ops/totals.hpp"

namespace ingot {
namespace {

using graph::Strided;

// The number of groups, with every id checked against it.
dim_t checked_groups(std::string_view operation, const Array& ids, std::optional<dim_t> groups) {
  if (ids.dtype() == boolean && groups.value_or(0) >= 2) return *groups;
  const Array numbers = ids.dtype() == boolean ? ids.astype(u8) : ids;
  if (!groups) {
    return ops::checked_extremes(operation, "id", numbers, 0, graph::max_elements - 1).greatest + 1;
  }
  if (*groups < 0) reject(operation, "expected a length of at least 0, got {}", *groups);
  ops::checked_range(operation, "id", numbers, 0, *groups - 1);
  return *groups;
}

}  // namespace

Array bincount(const Array& ids, std::optional<dim_t> length) {
  return bincount(ids, length, graph::constant(1, ids.shape(), i64, ids.device()));
}

Array bincount(const Array& ids, std::optional<dim_t> length, const Array& weights) {
  const Array amounts = ops::broadcast("bincount", weights, ids.shape());
  ops::check_terms("bincount", amounts);
  const dim_t groups = checked_groups("bincount", ids, length);
  return ops::totals("bincount", {groups}, ids.astype(i64), amounts);
}

Array segment_sum(const Array& a, const Integers& ids, std::optional<dim_t> segments) {
  const Array rows = ids.beside(a);
  const Shape whole = a.shape();
  const Shape leading = rows.shape();
  if (leading.empty() || leading.size() > whole.size() ||
      !std::equal(leading.begin(), leading.end(), whole.begin())) {
    reject("segment_sum", "expected ids that span the first axes of shape {}, got shape {}", whole,
           leading);
  }
  ops::check_terms("segment_sum", a);
  Shape shape{checked_groups("segment_sum", rows, segments)};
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
