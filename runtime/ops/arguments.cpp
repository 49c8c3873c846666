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

std::optional<Shape> common_shape(const Shape& a, const Shape& b) {
  Shape longer = a.size() >= b.size() ? a : b;
  for (dim_t axis = 1; axis <= std::min(a.size(), b.size()); ++axis) {
    if (a[-axis] != b[-axis] && a[-axis] != 1 && b[-axis] != 1) return std::nullopt;
    longer[-axis] = a[-axis] != 1 ? a[-axis] : b[-axis];
  }
  return longer;
}

bool broadcasts_to(const Shape& shape, const Shape& whole) {
  for (dim_t axis = 1; axis <= shape.size(); ++axis) {
    if (shape[-axis] != 1 && (axis > whole.size() || shape[-axis] != whole[-axis])) return false;
  }
  return true;
}

Shape broadcast_shapes(std::string_view operation, const Shape& a, const Shape& b) {
  const std::optional<Shape> result = common_shape(a, b);
  if (!result) reject(operation, "expected shapes that broadcast together, got {} and {}", a, b);
  graph::checked_volume(operation, *result);
  return *result;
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
