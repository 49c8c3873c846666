// Arrays put together from the elements of others. They fuse into their consumers, unless a
// `concat`, `stack`, `roll` or `pad` has many parts, or a reduction or gather runs across those.
#pragma once

#include <concepts>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "ingot/integers.hpp"

namespace ingot {

/// Joins arrays along an existing axis, in their promoted type. `std::nullopt` flattens them first.
[[nodiscard]] INGOT_API Array concat(const std::vector<Array>& arrays,
                                     std::optional<dim_t> axis = 0);
/// Joins arrays of one shape along a new axis.
[[nodiscard]] INGOT_API Array stack(const std::vector<Array>& arrays, dim_t axis = 0);
/// The views of `a` at each position of an axis.
[[nodiscard]] INGOT_API std::vector<Array> unstack(const Array& a, dim_t axis = 0);

/// The whole of `a`, `counts[i]` times along each axis. The shorter of `counts` and the shape of
/// `a` gets leading ones.
[[nodiscard]] INGOT_API Array tile(const Array& a, const Shape& counts);
/// The whole of `a`, `count` times along the last axis.
[[nodiscard]] Array tile(const Array& a, std::integral auto count) {
  return tile(a, Shape{static_cast<dim_t>(count)});
}

/// Each element along `axis`, or of the flattened array, `count` times in a row.
[[nodiscard]] INGOT_API Array repeat(const Array& a, dim_t count, std::optional<dim_t> axis = {});
/// The same with a count per element. This evaluates the counts.
[[nodiscard]] INGOT_API Array repeat(const Array& a, const Integers& counts,
                                     std::optional<dim_t> axis = {});
/// The same with the counts in braces.
[[nodiscard]] inline Array repeat(const Array& a, std::initializer_list<dim_t> counts,
                                  std::optional<dim_t> axis = {}) {
  return repeat(a, Integers(counts), axis);
}

/// Moves elements `shifts[i]` places up along `axis[i]`; those that fall off come back at the other
/// end. One shift serves any number of axes. Without an axis, the flattened array is rolled.
[[nodiscard]] INGOT_API Array roll(const Array& a, const Shape& shifts, const Axes& axis = {});
/// The same with one shift.
[[nodiscard]] Array roll(const Array& a, std::integral auto shift, const Axes& axis = {}) {
  return roll(a, Shape{static_cast<dim_t>(shift)}, axis);
}

/// How many elements to add: `n` on every side, `{before, after}` on every axis, or a
/// `{before, after}` for each axis.
class PadWidths {
 public:
  /// The widths before and after.
  using Sides = std::pair<dim_t, dim_t>;

  /// The same widths for every axis.
  PadWidths(dim_t width) : PadWidths(width, width) {}
  PadWidths(dim_t before, dim_t after) : sides_{{before, after}} {}
  /// One pair for each axis.
  PadWidths(std::initializer_list<Sides> sides) : sides_(sides) {}
  PadWidths(std::vector<Sides> sides) : sides_(std::move(sides)) {}

  /// One pair for every axis, or one for each.
  [[nodiscard]] const std::vector<Sides>& sides() const { return sides_; }

 private:
  std::vector<Sides> sides_;
};

/// Extends `a`. For 1 2 3 and two more after it, the modes give: "constant", `value` twice;
/// "edge", 3 3; "reflect", 2 1; "symmetric", 3 2; "wrap", 1 2.
[[nodiscard]] INGOT_API Array pad(const Array& a, const PadWidths& widths,
                                  std::string_view mode = "constant", Scalar value = 0);
/// Extends `a` with a constant.
template <class T>
  requires std::is_arithmetic_v<T> || (Element<T> && std::convertible_to<T, Scalar>)
[[nodiscard]] Array pad(const Array& a, const PadWidths& widths, T value) {
  return pad(a, widths, "constant", value);
}

/// Zeroes what is above, or below, the diagonal `k` places over the main one of the last two axes.
[[nodiscard]] INGOT_API Array tril(const Array& a, dim_t k = 0);
[[nodiscard]] INGOT_API Array triu(const Array& a, dim_t k = 0);

/// The options of `diff`.
struct DiffOptions {
  /// The axis to take differences along.
  dim_t axis = -1;
  /// How many times to take differences.
  dim_t n = 1;
  /// Joined to either end first. An array without axes is broadcast.
  std::optional<Array> prepend{};
  std::optional<Array> append{};
};

/// Each element less the one before it; for booleans, whether they differ.
[[nodiscard]] INGOT_API Array diff(const Array& a, const DiffOptions& options = {});
/// The same with NumPy's positional arguments.
[[nodiscard]] Array diff(const Array& a, std::integral auto n, dim_t axis = -1) {
  return diff(a, {.axis = axis, .n = static_cast<dim_t>(n)});
}

}  // namespace ingot
