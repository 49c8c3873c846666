#include "runtime/ops/positions.hpp"

#include <algorithm>

#include "runtime/graph/build.hpp"
#include "runtime/graph/gather.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/ops/nodes.hpp"

namespace ingot::ops {

using graph::Strided;

Array mapped_positions(const Strided& map, Device device) {
  dim_t last = map.offset;
  for (dim_t axis = 0; axis < map.shape.size(); ++axis) {
    last += std::max<dim_t>(map.shape[axis] - 1, 0) * std::max<dim_t>(map.strides[axis], 0);
  }
  return nodes::view(graph::positions({last + 1}, device), map);
}

Array coordinates(const Shape& shape, dim_t axis, Device device) {
  return spread(graph::positions({shape[axis]}, device), shape, axis);
}

Array spread(const Array& a, const Shape& shape, dim_t first_axis) {
  const Strided own = Strided::whole(a.shape());
  Strided view;
  for (dim_t axis = 0; axis < shape.size(); ++axis) {
    const dim_t source = axis - first_axis;
    const bool varies = source >= 0 && source < a.ndim() && own.shape[source] != 1;
    view.add_axis(shape[axis], varies ? own.strides[source] : 0);
  }
  return nodes::view(a, view);
}

Strided span_of(const Shape& shape, dim_t axis, dim_t start, dim_t count) {
  Strided span = Strided::whole(shape);
  span.shape[axis] = count;
  span.offset = start * span.strides[axis];
  return span;
}

Array take_unchecked(std::string_view operation, const Array& a, const Array& indices, dim_t axis) {
  if (a.ndim() - 1 + indices.ndim() > max_rank) {
    reject(operation, "expected a result of at most {} axes, got shape {} and indices of shape {}",
           max_rank, a.shape(), indices.shape());
  }
  Shape shape;
  for (dim_t i = 0; i < a.ndim(); ++i) {
    if (i != axis) {
      shape.push_back(a.dim(i));
    } else {
      for (const dim_t extent : indices.shape()) shape.push_back(extent);
    }
  }
  if (graph::checked_volume(operation, shape) == 0)
    return graph::constant(0, shape, a.dtype(), a.device());
  return nodes::added(
      graph::gather_along(a, a.ndim() == 1 ? indices : spread(indices, shape, axis), axis));
}

}  // namespace ingot::ops
