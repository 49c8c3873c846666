// Counts and sums by integer id, and the exact sum.
#include "ingot/group.hpp"

#include "runtime/graph/build.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/masks.hpp"
#include "runtime/ops/positions.hpp"
#include "runtime/ops/segments.hpp"
#include "runtime/ops/totals.hpp"

namespace ingot {

Array bincount(const Array& ids, std::optional<dim_t> length) {
  return bincount(ids, length, graph::constant(1, ids.shape(), i64, ids.device()));
}

Array bincount(const Array& ids, std::optional<dim_t> length, const Array& weights) {
  const Array amounts = ops::broadcast("bincount", weights, ids.shape());
  ops::check_terms("bincount", amounts);
  const ops::Groups groups = ops::checked_groups("bincount", ids, length);
  return ops::totals("bincount", {groups.count}, groups.ids.astype(i64), amounts);
}

Array segment_sum(const Array& a, const Integers& ids, std::optional<dim_t> segments) {
  ops::check_terms("segment_sum", a);
  const ops::Segments parts = ops::checked_segments("segment_sum", a, ids, segments);
  return ops::totals("segment_sum", parts.shape, parts.slots, a);
}

Array exact_sum(const Array& a, const ReduceOptions& options) {
  const std::uint32_t axes = ops::checked_axes("exact_sum", options.axis, a.ndim());
  const DType dtype = options.dtype.value_or(a.dtype());
  if (!is_floating(real_type(dtype))) return sum(a, options);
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
  const Array terms = ops::filled("exact_sum", a.astype(dtype), options.where, false);
  return ops::totals("exact_sum", options.keepdims ? with_ones : without, slots, terms, false);
}

}  // namespace ingot
