// Running results along an axis, computed in parallel in one fixed order.
#pragma once

#include <optional>

#include "ingot/array.hpp"

namespace ingot {

/// The options of every scan, as in `cumsum(a, {.axis = 1})`.
struct ScanOptions {
  /// Left out, the array is flattened first.
  std::optional<dim_t> axis{};
  /// The type that the elements are converted to first, which is then the result's.
  std::optional<DType> dtype{};
};

/// Compensated running sums, and running products. Types are as for `sum`.
[[nodiscard]] INGOT_API Array cumsum(const Array& a, const ScanOptions& options = {});
[[nodiscard]] INGOT_API Array cumprod(const Array& a, const ScanOptions& options = {});
/// Running extremes. Everything from a NaN on is NaN.
[[nodiscard]] INGOT_API Array cummax(const Array& a, const ScanOptions& options = {});
[[nodiscard]] INGOT_API Array cummin(const Array& a, const ScanOptions& options = {});

}  // namespace ingot
