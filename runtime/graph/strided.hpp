// An affine map from an index space into the row-major positions of an array.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "ingot/shape.hpp"

namespace ingot::graph {

/// Position (i0, i1, ...) of `shape` maps to offset + i0 * strides[0] + i1 * strides[1] + ...
struct Strided {
  Shape shape;
  Shape strides;
  dim_t offset = 0;

  /// Every position of an array of this shape, in order.
  static Strided whole(const Shape& shape);

  void add_axis(dim_t extent, dim_t stride) {
    shape.push_back(extent);
    strides.push_back(stride);
  }

  /// Whether it maps to 0, 1, 2, ... in row-major order.
  bool is_sequential() const;
};

using Strides = std::array<dim_t, max_rank>;

/// Those of `Strided::whole`. Only the shape's own axes are set.
inline Strides row_major_strides(const Shape& shape) {
  Strides strides;
  dim_t stride = 1;
  for (dim_t axis = shape.size(); axis-- > 0;) {
    strides[static_cast<std::size_t>(axis)] = stride;
    stride *= std::max<dim_t>(shape[axis], 1);
  }
  return strides;
}

/// Whether a set of axes, with one bit for each, has this one.
constexpr bool has_axis(std::uint32_t axes, dim_t axis) { return ((axes >> axis) & 1U) != 0; }

/// The number of elements of a shape that is known to be valid.
inline dim_t volume(const Shape& shape) {
  dim_t count = 1;
  for (const dim_t extent : shape) count *= extent;
  return count;
}

/// The same for a user's shape. Throws UsageError, naming `operation`, if an extent is negative or
/// there would be more than `max_elements`.
dim_t checked_volume(std::string_view operation, const Shape& shape);

/// Low enough that no size in bytes, and no sum of two offsets, overflows.
inline constexpr dim_t max_elements = dim_t{1} << 59;

}  // namespace ingot::graph
