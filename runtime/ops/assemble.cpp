// Joining, repeating, triangles and differences.
#include "ingot/assemble.hpp"

#include <algorithm>
#include <span>

#include "ingot/operators.hpp"
#include "ingot/reduce.hpp"
#include "ingot/scan.hpp"
#include "ingot/select.hpp"
#include "ingot/views.hpp"
#include "jit/support/integers.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/extremes.hpp"
#include "runtime/ops/positions.hpp"
#include "runtime/ops/storing.hpp"

namespace ingot {
namespace {

using graph::Strided;

constexpr dim_t most_interleaved = 8;

// One array's share of a join.
struct Part {
  Array values;
  dim_t start;
};

// Every part is read at every position, clamped into its own extent, and selects pick the right
// one.
Array read_part(const Part& part, const Array& along, dim_t axis) {
  const Array own = clip(along - part.start, 0, part.values.dim(axis) - 1);
  return ops::take_unchecked("concat", part.values, own, axis);
}

Array join_lazily(const std::vector<Part>& parts, const Shape& shape, dim_t axis) {
  const Device device = parts[0].values.device();
  const Array along = graph::positions({shape[axis]}, device);
  const Array everywhere = ops::coordinates(shape, axis, device);
  Array joined = read_part(parts[0], along, axis);
  for (const Part& part : std::span(parts).subspan(1)) {
    joined = where(everywhere < part.start, joined, read_part(part, along, axis));
  }
  return joined;
}

// A few parts of extent 1 along the last axis. Written one by one, each would touch every cache
// line of the result; as selects they are one pass, which also fuses with what reads it.
Array interleave(const std::vector<Part>& parts, const Shape& shape, dim_t axis) {
  const Array along = ops::coordinates(shape, axis, parts[0].values.device());
  Array joined = broadcast_to(parts[0].values, shape);
  for (const Part& part : std::span(parts).subspan(1)) {
    joined = where(along < part.start, joined, part.values);
  }
  return joined;
}

Shape joined_shape(std::string_view operation, const std::vector<Array>& arrays, dim_t axis) {
  Shape shape = arrays[0].shape();
  shape[axis] = 0;
  for (const Array& a : arrays) {
    Shape own = a.shape();
    if (own.size() == shape.size()) own[axis] = shape[axis];
    if (own != shape) {
      reject(operation, "expected shapes that differ only on axis {}, got {} and {}", axis,
             arrays[0].shape(), a.shape());
    }
    if (a.device() != arrays[0].device()) reject(operation, "expected arrays on one device");
    shape[axis] += a.dim(axis);
    graph::checked_volume(operation, shape);
  }
  return shape;
}

Array join(std::string_view operation, const std::vector<Array>& arrays, dim_t axis) {
  const Shape shape = joined_shape(operation, arrays, axis);
  const Device device = arrays[0].device();
  DType dtype = arrays[0].dtype();
  for (const Array& a : arrays) dtype = result_type(dtype, a.dtype());

  std::vector<Part> parts;
  dim_t start = 0;
  for (const Array& a : arrays) {
    if (a.size() != 0) parts.push_back({a.astype(dtype), start});
    start += a.dim(axis);
  }
  if (parts.empty()) return graph::constant(0, shape, dtype, device);
  if (parts.size() == 1) return parts[0].values;
  if (axis + 1 == shape.size() && shape[axis] == std::ssize(parts) &&
      shape[axis] <= most_interleaved) {
    return interleave(parts, shape, axis);
  }
  if (ops::too_large_to_assemble(shape, dtype, arrays)) return join_lazily(parts, shape, axis);
  Array joined = graph::undefined(shape, dtype, device);
  for (const Part& part : parts) {
    const Strided region = ops::span_of(shape, axis, part.start, part.values.dim(axis));
    joined = graph::fill_in(joined, region, part.values);
  }
  return joined;
}

void require_some(std::string_view operation, const std::vector<Array>& arrays) {
  if (arrays.empty()) reject(operation, "expected at least one array, got none");
}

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
  return reshape(graph::view(a, copies), shape);
}

Array triangle(std::string_view operation, const Array& a, dim_t k, bool lower) {
  if (a.ndim() == 0) reject(operation, "expected at least one axis, got shape {}", a.shape());
  const Shape shape = a.ndim() == 1 ? Shape{a.size(), a.size()} : a.shape();
  graph::checked_volume(operation, shape);
  const Array column = ops::coordinates(shape, shape.size() - 1, a.device());
  const Array diagonal = column - ops::coordinates(shape, shape.size() - 2, a.device());
  const Array zero = graph::constant(0, shape, a.dtype(), a.device());
  return where(lower ? diagonal <= k : diagonal >= k, a, zero);
}

}  // namespace

Array concat(const std::vector<Array>& arrays, std::optional<dim_t> axis) {
  require_some("concat", arrays);
  if (axis) return join("concat", arrays, ops::checked_axis("concat", *axis, arrays[0].ndim()));
  std::vector<Array> flat(arrays.size());
  std::ranges::transform(arrays, flat.begin(), flatten);
  return join("concat", flat, 0);
}

Array stack(const std::vector<Array>& arrays, dim_t axis) {
  require_some("stack", arrays);
  const Shape shape = arrays[0].shape();
  if (shape.size() == max_rank) {
    reject("stack", "expected fewer than {} axes, got shape {}", max_rank, shape);
  }
  axis = ops::checked_axis("stack", axis, shape.size() + 1);
  std::vector<Array> layers;
  layers.reserve(arrays.size());
  for (const Array& a : arrays) {
    if (a.shape() != shape) reject("stack", "expected one shape, got {} and {}", shape, a.shape());
    layers.push_back(expand_dims(a, axis));
  }
  return join("stack", layers, axis);
}

std::vector<Array> unstack(const Array& a, dim_t axis) {
  axis = ops::checked_axis("unstack", axis, a.ndim());
  std::vector<Index> indices(as_size(axis + 1));
  std::vector<Array> layers;
  for (dim_t i = 0; i < a.dim(axis); ++i) {
    indices.back() = i;
    layers.push_back(a.slice(indices));
  }
  return layers;
}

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
  return reshape(graph::view(a, {{a.size() / inner, count, inner}, {inner, 0, 1}}), shape);
}

Array repeat(const Array& a, const Integers& counts, std::optional<dim_t> axis) {
  if (!axis) return repeat(flatten(a), counts, 0);
  const dim_t along = ops::checked_axis("repeat", *axis, a.ndim());
  Array each = counts.beside(a);
  if (each.dtype() == boolean) each = each.astype(u8);
  if (each.ndim() > 1 || (each.size() != 1 && each.size() != a.dim(along))) {
    reject("repeat", "expected one count or {} of them, got shape {}", a.dim(along), each.shape());
  }
  const ops::Extremes range =
      ops::checked_extremes("repeat", "count", each, 0, graph::max_elements);
  if (range.least >= range.greatest) return repeat(a, range.least, along);
  // The integer total could wrap.
  if ((sum(each.astype(f32)) > 2 * graph::max_elements).item<bool>()) {
    reject("repeat", "the counts add up to more than the limit of 2^59 elements");
  }
  const Array ends = cumsum(each.astype(i64));
  const Shape total{sum(each).item<dim_t>()};
  graph::checked_volume("repeat", total);
  const Array sources = searchsorted(ends, graph::positions(total, a.device()), "right");
  return ops::take_unchecked("repeat", a, sources, along);
}

Array tril(const Array& a, dim_t k) { return triangle("tril", a, k, true); }
Array triu(const Array& a, dim_t k) { return triangle("triu", a, k, false); }

Array diff(const Array& a, const DiffOptions& options) {
  if (options.n < 0) reject("diff", "expected an order of at least 0, got {}", options.n);
  if (options.n == 0) return a;
  const dim_t axis = ops::checked_axis("diff", options.axis, a.ndim());
  Shape layer = a.shape();
  layer[axis] = 1;
  std::vector<Array> parts;
  for (const std::optional<Array>& part : {options.prepend, std::optional(a), options.append}) {
    if (part) parts.push_back(part->ndim() == 0 ? broadcast_to(*part, layer) : *part);
  }
  Array result = join("diff", parts, axis);
  Shape shape = result.shape();
  shape[axis] = std::max<dim_t>(shape[axis] - options.n, 0);
  if (graph::volume(shape) == 0) return graph::constant(0, shape, result.dtype(), a.device());
  for (dim_t order = 0; order < options.n; ++order) {
    const dim_t count = result.dim(axis) - 1;
    const Array earlier = graph::view(result, ops::span_of(result.shape(), axis, 0, count));
    const Array later = graph::view(result, ops::span_of(result.shape(), axis, 1, count));
    result = result.dtype() == boolean ? later != earlier : later - earlier;
  }
  return result;
}

}  // namespace ingot
