// Other arrangements of the same elements. None copies or evaluates anything.
#pragma once

#include "ingot/array.hpp"

namespace ingot {

/// The elements in row-major order, in another shape. One extent may be -1, to be inferred.
[[nodiscard]] INGOT_API Array reshape(const Array& a, const Shape& shape);
/// The same along one axis.
[[nodiscard]] INGOT_API Array flatten(const Array& a);

/// Reverses the order of the axes.
[[nodiscard]] INGOT_API Array transpose(const Array& a);
/// Axis i of the result is axis `axes[i]` of `a`.
[[nodiscard]] INGOT_API Array permute_dims(const Array& a, const Shape& axes);
/// Moves axes to new places and keeps the others in order.
[[nodiscard]] INGOT_API Array moveaxis(const Array& a, const Axes& source, const Axes& destination);

/// Repeats `a` along new leading axes and along those of extent 1.
[[nodiscard]] INGOT_API Array broadcast_to(const Array& a, const Shape& shape);
/// Inserts axes of extent 1 at these places of the result.
[[nodiscard]] INGOT_API Array expand_dims(const Array& a, const Axes& axis = 0);
/// Removes axes of extent 1: the given ones, or all.
[[nodiscard]] INGOT_API Array squeeze(const Array& a, const Axes& axis = {});

/// Reverses the elements along the given axes, or all.
[[nodiscard]] INGOT_API Array flip(const Array& a, const Axes& axis = {});
/// The diagonal `offset` places above the main one of two axes, as the last axis.
[[nodiscard]] INGOT_API Array diagonal(const Array& a, dim_t offset = 0, dim_t axis1 = 0,
                                       dim_t axis2 = 1);

}  // namespace ingot
