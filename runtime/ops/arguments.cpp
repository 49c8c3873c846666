#include "runtime/ops/arguments.hpp"

#include <algorithm>

#include "runtime/graph/build.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/ops/nodes.hpp"

namespace ingot::ops {

dim_t checked_axis(std::string_view operation, dim_t axis, dim_t rank) {
  if (axis < -rank || axis >= rank)
    reject(operation, "axis {} is out of range for rank {}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

std::uint32_t checked_axes(std::string_view operation, const Axes& axes, dim_t rank) {
  if (axes.all()) return (1U << rank) - 1;
  std::uint32_t bits = 0;
  for (const dim_t given : axes.list()) {
    const dim_t axis = checked_axis(operation, given, rank);
    if (graph::has_axis(bits, axis))
      reject(operation, "axis {} is repeated in {}", axis, axes.list());
    bits |= 1U << axis;
  }
  return bits;
}

Shape broadcast_shapes(std::string_view operation, const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (dim_t axis = 0; axis < shorter.size(); ++axis) {
    dim_t& extent = result[axis + result.size() - shorter.size()];
    if (extent == 1) extent = shorter[axis];
    if (extent != shorter[axis] && shorter[axis] != 1) {
      reject(operation, "expected shapes that broadcast together, got {} and {}", a, b);
    }
  }
  graph::checked_volume(operation, result);
  return result;
}

Array broadcast(std::string_view operation, const Array& a, const Shape& shape) {
  const Shape from = a.shape();
  if (from == shape) return a;
  graph::checked_volume(operation, shape);
  const dim_t added = shape.size() - from.size();
  const Shape strides = graph::Strided::whole(from).strides;
  graph::Strided view;
  for (dim_t axis = std::min<dim_t>(added, 0); axis < shape.size(); ++axis) {
    const dim_t extent = axis < added ? 1 : from[axis - added];
    if (added < 0 || (extent != 1 && extent != shape[axis])) {
      reject(operation, "cannot broadcast shape {} to {}", from, shape);
    }
    view.add_axis(shape[axis], extent == 1 ? 0 : strides[axis - added]);
  }
  return nodes::view(a, view);
}

bool fits(Scalar value, DType dtype) {
  graph::note_asked(value, dtype);
  const auto [least, greatest] = limits_of(dtype);
  return wide(value) >= least && wide(value) <= greatest;
}

}  // namespace ingot::ops
