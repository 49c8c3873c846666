// Reductions. Each fuses with the expression it is given and follows one fixed order.
#pragma once

#include <concepts>
#include <optional>

#include "ingot/array.hpp"

namespace ingot {
namespace detail {

/// Takes no integer, or `sum(a, {0, 1})` would mean axis 0 with `keepdims`.
struct Flag {
  template <std::same_as<bool> T>
  constexpr Flag(T given) : value(given) {}
  constexpr operator bool() const { return value; }

  bool value;
};

}  // namespace detail

/// The options of every reduction, as in `sum(a, {.axis = 0})`.
struct ReduceOptions {
  /// One axis or a list. Left out, all.
  Axes axis{};
  /// Whether reduced axes stay, with extent 1.
  detail::Flag keepdims = false;
  /// The result's type. Elements are converted to it first, except for truths, counts and
  /// positions.
  std::optional<DType> dtype{};
  /// What variances subtract from the count: 1 gives the sample variance.
  double correction = 0;
  /// Only elements where this is not zero count. Broadcasts to the data. Where it leaves none, a
  /// mean is NaN, a position is -1, and an extreme is the far end of its type's range.
  std::optional<Array> where{};
};

/// The compensated sum. Integers and booleans give i64, or u64 if unsigned.
[[nodiscard]] INGOT_API Array sum(const Array& a, const ReduceOptions& options = {});
/// The product, with no overflow or underflow on the way. Types are as for `sum`.
[[nodiscard]] INGOT_API Array prod(const Array& a, const ReduceOptions& options = {});
/// Within 2 ulp at any length. Integers and booleans give f64.
[[nodiscard]] INGOT_API Array mean(const Array& a, const ReduceOptions& options = {});
/// The variance and its root, as accurate also under a large offset. These and `norm` are real for
/// complex numbers too.
[[nodiscard]] INGOT_API Array var(const Array& a, const ReduceOptions& options = {});
[[nodiscard]] INGOT_API Array stddev(const Array& a, const ReduceOptions& options = {});
/// The root of the sum of squares, with no overflow or underflow on the way.
[[nodiscard]] INGOT_API Array norm(const Array& a, const ReduceOptions& options = {});
/// The sum of the exact products along the last axis of both; the other axes broadcast. Unlike
/// `vecdot`, it conjugates neither.
[[nodiscard]] INGOT_API Array dot(const Array& a, const Array& b);

/// These propagate NaN. They throw UsageError for complex numbers, or if there is nothing to choose
/// from.
[[nodiscard]] INGOT_API Array min(const Array& a, const ReduceOptions& options = {});
[[nodiscard]] INGOT_API Array max(const Array& a, const ReduceOptions& options = {});
/// The row-major position of the first NaN, else of the first extreme, among the reduced axes.
[[nodiscard]] INGOT_API Array argmin(const Array& a, const ReduceOptions& options = {});
[[nodiscard]] INGOT_API Array argmax(const Array& a, const ReduceOptions& options = {});

/// Whether all, whether any, and how many elements are not zero.
[[nodiscard]] INGOT_API Array all(const Array& a, const ReduceOptions& options = {});
[[nodiscard]] INGOT_API Array any(const Array& a, const ReduceOptions& options = {});
[[nodiscard]] INGOT_API Array count_nonzero(const Array& a, const ReduceOptions& options = {});

/// The same as their namesakes, over the elements that are not NaN.
[[nodiscard]] INGOT_API Array nansum(const Array& a, const ReduceOptions& options = {});
[[nodiscard]] INGOT_API Array nanmean(const Array& a, const ReduceOptions& options = {});
[[nodiscard]] INGOT_API Array nanvar(const Array& a, const ReduceOptions& options = {});
[[nodiscard]] INGOT_API Array nanstd(const Array& a, const ReduceOptions& options = {});
[[nodiscard]] INGOT_API Array nanmin(const Array& a, const ReduceOptions& options = {});
[[nodiscard]] INGOT_API Array nanmax(const Array& a, const ReduceOptions& options = {});

}  // namespace ingot
