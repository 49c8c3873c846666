// `tile` and `repeat`: views with an axis of stride 0, or gathers where the counts differ.
#include <algorithm>

#include "ingot/assemble.hpp"
#include "ingot/eval.hpp"
#include "ingot/operators.hpp"
#include "ingot/reduce.hpp"
#include "ingot/views.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/extremes.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/runs.hpp"

namespace ingot {
namespace {

using graph::Strided;

// `shape` with one extent multiplied.
Shape stretched(std::string_view operation, Shape shape, dim_t axis, dim_t count) {
  if (count < 0) reject(operation, "expected no negative count, got {}", count);
  const dim_t extent = shape[axis];
  if (__builtin_mul_overflow(extent, count, &shape[axis])) {
    reject(operation, "{} times an extent of {} overflows the limit of 2^59 elements", count,
           extent);
  }
  graph::checked_volume(operation, shape);
  return shape;
}

Shape with_leading_ones(const Shape& shape, dim_t rank) {
  Shape longer;
  for (dim_t axis = shape.size(); axis < rank; ++axis) longer.push_back(1);
  for (const dim_t extent : shape) longer.push_back(extent);
  return longer;
}

// Tiles the axes from `first` up to `last` in one view: an axis for the copies goes before each,
// and the axes on either side of them become one.
Array tile_axes(const Array& a, const Shape& counts, dim_t first, dim_t last) {
  const Strided source = Strided::whole(a.shape());
  Shape shape = a.shape();
  Strided copies;
  if (first > 0) copies.add_axis(a.size() / source.strides[first - 1], source.strides[first - 1]);
  for (dim_t axis = first; axis < last; ++axis) {
    copies.add_axis(counts[axis], 0);
    copies.add_axis(source.shape[axis], source.strides[axis]);
    shape[axis] *= counts[axis];
  }
  copies.add_axis(source.strides[last - 1], 1);
  return reshape(nodes::view(a, copies), shape);
}

}  // namespace

Array tile(const Array& a, const Shape& counts) {
  const dim_t rank = std::max(a.ndim(), counts.size());
  const Shape all_counts = with_leading_ones(counts, rank);
  Array tiled = reshape(a, with_leading_ones(a.shape(), rank));
  Shape shape = tiled.shape();
  for (dim_t axis = 0; axis < rank; ++axis)
    shape = stretched("tile", shape, axis, all_counts[axis]);
  if (graph::volume(shape) == 0) return graph::constant(0, shape, a.dtype(), a.device());
  constexpr dim_t axes_per_view = (max_rank - 2) / 2;
  for (dim_t first = 0; first < rank; first += axes_per_view) {
    tiled = tile_axes(tiled, all_counts, first, std::min(first + axes_per_view, rank));
  }
  return tiled;
}

Array repeat(const Array& a, dim_t count, std::optional<dim_t> axis) {
  if (!axis) return repeat(flatten(a), count, 0);
  const dim_t along = ops::checked_axis("repeat", *axis, a.ndim());
  const Shape shape = stretched("repeat", a.shape(), along, count);
  if (graph::volume(shape) == 0) return graph::constant(0, shape, a.dtype(), a.device());
  const dim_t inner = Strided::whole(a.shape()).strides[along];
  return reshape(nodes::view(a, {{a.size() / inner, count, inner}, {inner, 0, 1}}), shape);
}

Array repeat(const Array& a, const Integers& counts, std::optional<dim_t> axis) {
  if (!axis) return repeat(flatten(a), counts, 0);
  const dim_t along = ops::checked_axis("repeat", *axis, a.ndim());
  Array each = counts.beside(a);
  if (each.dtype() == boolean) each = each.astype(u8);
  if (each.ndim() > 1 || (each.size() != 1 && each.size() != a.dim(along))) {
    reject("repeat", "expected one count or {} of them, got shape {}", a.dim(along), each.shape());
  }
  const graph::OwnReads reads(
      "repeat", "the result's shape depends on the counts; capture them, or use take");
  const ops::Extremes range =
      ops::checked_extremes("repeat", "count", each, 0, graph::max_elements);
  if (range.least >= range.greatest) return repeat(a, range.least, along);
  // The integer total could wrap.
  if (range.greatest > graph::max_elements / each.size() &&
      (sum(each.astype(f32)) > 2 * graph::max_elements).item<bool>()) {
    reject("repeat", "the counts add up to more than the limit of 2^59 elements");
  }
  const Array total = sum(each);
  const Array used = count_nonzero(each);
  eval({total, used});
  const dim_t length = graph::checked_volume("repeat", {total.item<dim_t>()});
  return ops::repeat_runs(a, along, each.astype(i64), length, used.item<dim_t>());
}

}  // namespace ingot
