// Joining arrays and taking them apart: into layers, triangles and differences.
#include "ingot/assemble.hpp"

#include <algorithm>
#include <span>

#include "ingot/operators.hpp"
#include "ingot/views.hpp"
#include "jit/support/integers.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/positions.hpp"
#include "runtime/ops/promotion.hpp"
#include "runtime/ops/provenance.hpp"

namespace ingot {
namespace {

using graph::Strided;

constexpr dim_t most_interleaved = 8;
constexpr dim_t least_lazy_part_bytes = 16 << 10;

// One array's share of a join.
struct Part {
  Array values;
  dim_t start;
};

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
  ops::Promotion types;
  for (const Array& a : arrays) types.add(a.dtype());
  const DType dtype = types.result();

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
    return ops::assembled_from(interleave(parts, shape, axis), arrays);
  }
  Array joined = graph::undefined(shape, dtype, device);
  // The plan for a long list of small parts would outweigh them, so that is written as a loop is.
  const bool is_loop = std::ssize(parts) > evaluator::first_depth &&
                       graph::node_of(joined).bytes() / std::ssize(parts) < least_lazy_part_bytes &&
                       std::ranges::none_of(arrays, graph::reads_external) &&
                       std::ranges::none_of(arrays, graph::is_traced);
  const auto write = is_loop ? nodes::update : nodes::fill_in;
  for (const Part& part : parts) {
    const Strided region = ops::span_of(shape, axis, part.start, part.values.dim(axis));
    joined = write(joined, region, part.values);
  }
  return joined;
}

void require_some(std::string_view operation, const std::vector<Array>& arrays) {
  if (arrays.empty()) reject(operation, "expected at least one array, got none");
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
    const Array earlier = nodes::view(result, ops::span_of(result.shape(), axis, 0, count));
    const Array later = nodes::view(result, ops::span_of(result.shape(), axis, 1, count));
    result = result.dtype() == boolean ? later != earlier : later - earlier;
  }
  return result;
}

}  // namespace ingot
