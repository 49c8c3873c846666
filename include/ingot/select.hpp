// Choosing elements by index, by mask and by order. Indices are checked on the line that uses them,
// which evaluates them; negative ones count from the end.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ingot/integers.hpp"

namespace ingot {

/// The elements at `indices` along `axis`, which the axes of `indices` replace, or else of the
/// flattened array. Only the chosen elements of a lazy `a` are computed.
[[nodiscard]] INGOT_API Array take(const Array& a, const Integers& indices,
                                   std::optional<dim_t> axis = {});

/// In each line along `axis`, the elements at the indices of the same line of `indices`. Both have
/// the same rank, and their other axes broadcast.
[[nodiscard]] INGOT_API Array take_along_axis(const Array& a, const Integers& indices,
                                              dim_t axis = -1);

/// Writes `values`, converted as `astype` does, at the row-major positions `indices`. The last
/// duplicate wins, and values start again if they run out. A failure leaves `a` unchanged.
INGOT_API void put(Array& a, const Integers& indices, const Operand& values);
/// The same with the values in braces.
template <Element T>
void put(Array& a, const Integers& indices, std::initializer_list<T> values) {
  put(a, indices, array(values).to(a.device()));
}

/// Writes `values`, broadcast, where `take_along_axis` would read.
INGOT_API void put_along_axis(Array& a, const Integers& indices, const Operand& values,
                              dim_t axis = -1);

// Argument-dependent lookup does not see these, so they cannot clash with a program's own names.
namespace functions {

/// Writes `values`, converted as `astype` does, to the elements of `a(mask)` in row-major order.
/// They broadcast to the shape of `a(mask)`, and never to that of `a`. This evaluates the mask.
INGOT_API void place(Array& a, const Array& mask, const Operand& values);
/// The same with the values in braces.
template <Element T>
void place(Array& a, const Array& mask, std::initializer_list<T> values) {
  place(a, mask, array(values).to(a.device()));
}

}  // namespace functions
using namespace functions;

/// The i64 coordinates of the elements that are not zero, one array per axis, in row-major order.
/// This evaluates `a`, to count them.
[[nodiscard]] INGOT_API std::vector<Array> nonzero(const Array& a);
/// Their row-major positions.
[[nodiscard]] INGOT_API Array flatnonzero(const Array& a);

/// The slices along `axis`, or else the elements, where `mask` is not zero. The mask has one axis,
/// and counts as false past its end; without `axis` it may have the shape of `a`. This evaluates
/// it.
[[nodiscard]] INGOT_API Array compress(const Integers& mask, const Array& a,
                                       std::optional<dim_t> axis = {});

/// How many elements of the ascending vector `sorted` are below each value or, if `side` is
/// "right", not above it. NaN sorts last.
[[nodiscard]] INGOT_API Array searchsorted(const Array& sorted, const Operand& values,
                                           std::string_view side = "left");
/// The same with the values in braces.
template <Element T>
[[nodiscard]] Array searchsorted(const Array& sorted, std::initializer_list<T> values,
                                 std::string_view side = "left") {
  return searchsorted(sorted, array(values).to(sorted.device()), side);
}

}  // namespace ingot
