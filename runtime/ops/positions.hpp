// Arrays of positions and indices, from which gathers, scatters and bins are addressed.
#pragma once

#include <string_view>

#include "ingot/array.hpp"
#include "runtime/graph/strided.hpp"

namespace ingot::ops {

/// The i64 position that `map` gives each element. None may be negative.
Array mapped_positions(const graph::Strided& map, Device device);

/// Each element's i64 coordinate along `axis`.
Array coordinates(const Shape& shape, dim_t axis, Device device);

/// `a` broadcast to `shape`, with its own axes from `first_axis` on.
Array spread(const Array& a, const Shape& shape, dim_t first_axis);

/// The view of `count` positions from `start` along an axis of an array of this shape.
graph::Strided span_of(const Shape& shape, dim_t axis, dim_t start, dim_t count);

/// `take` for i64 indices that are known to lie in [0, extent).
Array take_unchecked(std::string_view operation, const Array& a, const Array& indices, dim_t axis);

}  // namespace ingot::ops
