// Exact medians and quantiles. Long lines take a few passes in bounded memory, for all levels
// together.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "ingot/bare_axis.hpp"
#include "ingot/integers.hpp"
#include "ingot/reduce.hpp"

namespace ingot {
// A namespace of their own keeps these from argument-dependent lookup.
namespace functions {

/// The options of `median` and `nanmedian`.
struct MedianOptions {
  /// One axis or a list. Left out, all.
  Axes axis{};
  /// Whether reduced axes stay, with extent 1.
  detail::Flag keepdims = false;
  /// Only elements where this is not zero count. Broadcasts to the data.
  std::optional<Array> where{};
};

/// The options of `quantile` and `nanquantile`.
struct QuantileOptions {
  /// One axis or a list. Left out, all.
  Axes axis{};
  /// Whether reduced axes stay, with extent 1.
  detail::Flag keepdims = false;
  /// What a level between two elements gives: "linear", "lower", "higher", "nearest" or "midpoint".
  std::string method = "linear";
  /// Only elements where this is not zero count. Broadcasts to the data.
  std::optional<Array> where{};
};

/// The middle element, or the mean of the middle two. Integers and booleans give f64. A NaN gives
/// NaN, and so does a line without elements.
[[nodiscard]] INGOT_API Array median(const Array& a, const MedianOptions& options = {});
/// The same over the elements that are not NaN.
[[nodiscard]] INGOT_API Array nanmedian(const Array& a, const MedianOptions& options = {});

/// The value at place q (n - 1) of the n sorted elements, for a level q in [0, 1]. The axes of an
/// array of levels come first in the result, and checking them evaluates them.
[[nodiscard]] INGOT_API Array quantile(const Array& a, const Operand& q,
                                       const QuantileOptions& options = {});
/// The same over the elements that are not NaN.
[[nodiscard]] INGOT_API Array nanquantile(const Array& a, const Operand& q,
                                          const QuantileOptions& options = {});

/// The same with the levels in braces, or in a vector.
template <Element T>
[[nodiscard]] Array quantile(const Array& a, std::initializer_list<T> q,
                             const QuantileOptions& options = {}) {
  return quantile(a, array(q).to(a.device()), options);
}
template <Element T>
[[nodiscard]] Array nanquantile(const Array& a, std::initializer_list<T> q,
                                const QuantileOptions& options = {}) {
  return nanquantile(a, array(q).to(a.device()), options);
}
template <Element T>
[[nodiscard]] Array quantile(const Array& a, const std::vector<T>& q,
                             const QuantileOptions& options = {}) {
  return quantile(a, array(q).to(a.device()), options);
}
template <Element T>
[[nodiscard]] Array nanquantile(const Array& a, const std::vector<T>& q,
                                const QuantileOptions& options = {}) {
  return nanquantile(a, array(q).to(a.device()), options);
}
/// The same for braces that mix integers with reals, as `{0, 0.5, 1}` does.
[[nodiscard]] inline Array quantile(const Array& a, std::initializer_list<double> q,
                                    const QuantileOptions& options = {}) {
  return quantile(a, array(q).to(a.device()), options);
}
[[nodiscard]] inline Array nanquantile(const Array& a, std::initializer_list<double> q,
                                       const QuantileOptions& options = {}) {
  return nanquantile(a, array(q).to(a.device()), options);
}

/// `median(a, 0)` is `median(a, {.axis = 0})`, and so for the other three.
template <class = void>
[[nodiscard]] Array median(const detail::AnyArray& a, const detail::BareAxes& axis) {
  return median(a.value, MedianOptions{.axis = axis.value});
}
template <class = void>
[[nodiscard]] Array nanmedian(const detail::AnyArray& a, const detail::BareAxes& axis) {
  return nanmedian(a.value, MedianOptions{.axis = axis.value});
}
template <class = void>
[[nodiscard]] Array quantile(const detail::AnyArray& a, const Operand& q,
                             const detail::BareAxes& axis) {
  return quantile(a.value, q, QuantileOptions{.axis = axis.value});
}
template <class = void>
[[nodiscard]] Array nanquantile(const detail::AnyArray& a, const Operand& q,
                                const detail::BareAxes& axis) {
  return nanquantile(a.value, q, QuantileOptions{.axis = axis.value});
}
template <Element T>
[[nodiscard]] Array quantile(const detail::AnyArray& a, std::initializer_list<T> q,
                             const detail::BareAxes& axis) {
  return quantile(a.value, q, QuantileOptions{.axis = axis.value});
}
template <Element T>
[[nodiscard]] Array nanquantile(const detail::AnyArray& a, std::initializer_list<T> q,
                                const detail::BareAxes& axis) {
  return nanquantile(a.value, q, QuantileOptions{.axis = axis.value});
}

/// Row s of the result is the median of the rows `a(i)` with `ids(i) == s`, or NaN if there is
/// none. The arguments are those of `segment_sum`.
[[nodiscard]] INGOT_API Array segment_median(const Array& a, const Integers& ids,
                                             std::optional<dim_t> segments = {});

}  // namespace functions

using namespace functions;

}  // namespace ingot
