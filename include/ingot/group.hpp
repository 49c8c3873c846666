// Counts and sums by group. Each fuses with the expression that it is given. A floating-point sum
// here is the exact one rounded once, so that no order or partition of the data changes it.
#pragma once

#include <concepts>
#include <optional>
#include <utility>

#include "ingot/integers.hpp"
#include "ingot/reduce.hpp"

namespace ingot {

/// A number of equal bins, or an ascending vector of edges.
class Bins {
 public:
  /// Implicit, as in `{.bins = 20}` or `{.bins = edges}`.
  Bins(std::integral auto count) : count_(static_cast<dim_t>(count)) {}
  Bins(const Array& edges) : count_(edges.size() - 1), edges_(edges) {}

  /// The number of bins, and their edges if those were given.
  [[nodiscard]] dim_t count() const { return count_; }
  [[nodiscard]] const std::optional<Array>& edges() const { return edges_; }

 private:
  dim_t count_;
  std::optional<Array> edges_;
};

/// The options of `histogram`.
struct HistogramOptions {
  /// How many equal bins, or the edges of all.
  Bins bins = 10;
  /// The outer edges of equal bins. One that is left out is the extreme of the data, which is
  /// evaluated for it at once.
  std::optional<double> lo{};
  std::optional<double> hi{};
  /// What each element adds to its bin instead of 1. Broadcasts to the data.
  std::optional<Array> weights{};
  /// Only elements where this is not zero count. Broadcasts to the data.
  std::optional<Array> where{};
};

/// The i64 count in each bin, or the weight in the type that `sum` gives. A bin includes its lower
/// edge, and the last its upper one too. NaN and values outside the edges are left out.
[[nodiscard]] INGOT_API Array histogram(const Array& a, const HistogramOptions& options = {});
/// The same with only the bins given.
[[nodiscard]] Array histogram(const Array& a, std::integral auto bins) {
  return histogram(a, {.bins = bins});
}
/// The edges that `histogram` uses. Those of equal bins are f64 for f64 and integer data, else f32.
[[nodiscard]] INGOT_API Array histogram_bin_edges(const Array& a,
                                                  const HistogramOptions& options = {});

/// How often each of 0 ... length - 1 occurs in `ids`; any other id throws. By default `length` is
/// one more than the greatest id.
[[nodiscard]] INGOT_API Array bincount(const Array& ids, std::optional<dim_t> length = {});
/// The sum of the `weights` of each id, which broadcast to `ids`.
[[nodiscard]] INGOT_API Array bincount(const Array& ids, std::optional<dim_t> length,
                                       const Array& weights);
/// The same in NumPy's order of arguments.
[[nodiscard]] inline Array bincount(const Array& ids, const Array& weights,
                                    std::optional<dim_t> length = {}) {
  return bincount(ids, length, weights);
}

/// Row s of the result is the sum of the rows `a(i)` with `ids(i) == s`, in the type that `sum`
/// gives. `ids` may span several leading axes of `a`, and is checked as by `bincount`.
[[nodiscard]] INGOT_API Array segment_sum(const Array& a, const Integers& ids,
                                          std::optional<dim_t> segments = {});

/// The exact sum rounded once. Slower than `sum`, but the same for every order of the elements.
[[nodiscard]] INGOT_API Array exact_sum(const Array& a, const ReduceOptions& options = {});

// Argument-dependent lookup does not see these, so they cannot clash with a program's own names.
namespace functions {

/// The mean and the variance of the rows that `segment_sum` adds, in the type that `mean` gives.
/// `correction` is subtracted from each count. An empty segment gives NaN.
[[nodiscard]] INGOT_API Array segment_mean(const Array& a, const Integers& ids,
                                           std::optional<dim_t> segments = {});
[[nodiscard]] INGOT_API Array segment_var(const Array& a, const Integers& ids,
                                          std::optional<dim_t> segments = {},
                                          double correction = 0);
/// Their extremes. These propagate NaN. An empty segment gives the far end of the type's range.
[[nodiscard]] INGOT_API Array segment_min(const Array& a, const Integers& ids,
                                          std::optional<dim_t> segments = {});
[[nodiscard]] INGOT_API Array segment_max(const Array& a, const Integers& ids,
                                          std::optional<dim_t> segments = {});

/// A value for each of two coordinates, or one for both.
template <class T>
struct PerCoordinate {
  /// `2` means `{2, 2}`.
  PerCoordinate() = default;
  template <std::convertible_to<T> U>
  PerCoordinate(const U& both) : x(both), y(both) {}
  PerCoordinate(T first, T second) : x(std::move(first)), y(std::move(second)) {}

  /// For the first coordinate, and for the second.
  T x;
  T y;
};

/// The options of `histogram2d`, which mean what they do for `histogram`.
struct Histogram2dOptions {
  PerCoordinate<Bins> bins = 10;
  PerCoordinate<std::optional<double>> lo{};
  PerCoordinate<std::optional<double>> hi{};
  std::optional<Array> weights{};
  std::optional<Array> where{};
};

/// Element (i, j) counts the points whose x is in bin i and whose y is in bin j, as `histogram`
/// finds each. `x` and `y` broadcast together.
[[nodiscard]] INGOT_API Array histogram2d(const Array& x, const Array& y,
                                          const Histogram2dOptions& options = {});
/// The same with only the bins given, or with one histogram's options for both coordinates.
[[nodiscard]] Array histogram2d(const Array& x, const Array& y, std::integral auto bins) {
  return histogram2d(x, y, {.bins = bins});
}
[[nodiscard]] Array histogram2d(const Array& x, const Array& y,
                                const std::same_as<HistogramOptions> auto& both) {
  return histogram2d(x, y, {both.bins, both.lo, both.hi, both.weights, both.where});
}

}  // namespace functions
using namespace functions;

}  // namespace ingot
