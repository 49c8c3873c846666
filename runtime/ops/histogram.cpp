// Histograms. The edges are computed on the host as NumPy computes them, and they alone decide each
// value's bin; arithmetic on the value is used only after it has been checked against every edge.
#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "ingot/eval.hpp"
#include "ingot/group.hpp"
#include "ingot/operators.hpp"
#include "ingot/select.hpp"
#include "ingot/settings.hpp"
#include "jit/math/formats.hpp"
#include "jit/support/bytes_text.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/integers.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/checks.hpp"
#include "runtime/ops/masks.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/parts.hpp"
#include "runtime/ops/totals.hpp"

namespace ingot {
namespace {

using graph::Emission;
using ir::Value;

constexpr dim_t max_bins = dim_t{1} << 30;

// How to part one coordinate into bins.
struct Binning {
  std::string_view operation;
  const Bins& bins;
  std::optional<double> lo;
  std::optional<double> hi;
  const std::optional<Array>& where;
};

Binning binning_of(const HistogramOptions& options) {
  return {"histogram", options.bins, options.lo, options.hi, options.where};
}

bool is_narrow_integer(DType dtype) { return !is_floating(dtype) && size_of(dtype) <= 2; }

// Whether the data is compared with the edges in f32 rather than f64.
bool compares_in_f32(const Array& a, const Binning& options) {
  const auto fits = [](std::optional<double> bound) {
    return std::abs(bound.value_or(0)) <= std::numeric_limits<float>::max();
  };
  const bool is_short = is_floating(a.dtype()) ? a.dtype() != f64 : is_narrow_integer(a.dtype());
  return is_short && fits(options.lo) && fits(options.hi);
}

struct Range {
  double lo;
  double hi;
  bool is_measured = false;  // both bounds came from the data
};

// The extremes of the values that count, or lo > hi if none does.
template <class T>
Range data_range(const Array& a, const Binning& options) {
  if (a.size() == 0) return {math::infinity, -math::infinity};
  const graph::OwnReads reads(options.operation,
                              "the edges depend on them; give .lo and .hi, or the edges");
  const Array x = a.astype(dtype_of<T>);
  const Array counts = ops::chosen(options.operation, a, options.where) &
                       (x >= options.lo.value_or(-math::infinity)) &
                       (x <= options.hi.value_or(math::infinity));
  const Array least = min(where(counts, x, math::infinity));
  const Array greatest = max(where(counts, x, -math::infinity));
  eval({least, greatest});
  return {least.item<T>(), greatest.item<T>()};
}

template <class T>
Range checked_range(const Array& a, const Binning& options) {
  const auto require_finite = [&](Range range, std::string_view advice) {
    if (!std::isfinite(range.lo) || !std::isfinite(range.hi) || range.lo > range.hi) {
      reject(options.operation, "expected a finite range with lo <= hi, got [{}, {}]{}", range.lo,
             range.hi, advice);
    }
  };
  // This is also the range of data that has none.
  const double lo = options.lo.value_or(options.hi.value_or(1) - 1);
  Range range{lo, options.hi.value_or(lo + 1)};
  require_finite(range, "");
  if (!options.lo || !options.hi) {
    if (const Range data = data_range<T>(a, options); data.lo <= data.hi) {
      range = {options.lo.value_or(data.lo), options.hi.value_or(data.hi),
               !options.lo && !options.hi};
    }
    require_finite({std::min(range.lo, range.hi), range.hi}, " from the data; give .lo and .hi");
  }
  if (range.lo < range.hi) return range;
  return {options.lo && !options.hi ? range.lo : range.lo - 0.5,
          options.hi && !options.lo ? range.hi : range.hi + 0.5, range.is_measured};
}

// NumPy's `linspace` in the type T.
template <class T>
std::vector<double> spaced_edges(Range range, dim_t bins) {
  const auto lo = static_cast<T>(range.lo);
  const auto hi = static_cast<T>(range.hi);
  const T width = hi - lo;
  const T step = width / static_cast<T>(bins);
  std::vector<double> edges(as_size(bins + 1), hi);
  for (dim_t i = 0; i < bins; ++i) {
    const T part = static_cast<T>(i) / static_cast<T>(bins);
    T edge = (step == 0 ? part * width : static_cast<T>(i) * step) + lo;
    if (std::isinf(width)) edge = 2 * (part * (hi / 2 - lo / 2) + lo / 2);
    edges[as_size(i)] = std::min(edge, hi);
  }
  return edges;
}

template <class T>
std::vector<double> equal_edges(const Array& a, const Binning& options) {
  const dim_t bins = options.bins.count();
  if (bins < 1 || bins > max_bins)
    reject(options.operation, "expected 1 to 2^30 bins, got {}", bins);
  if (bins * 2 * size_of(f64) > memory_limit()) {
    throw ResourceError(
        fmt::format("{}: {} bins do not fit the memory limit of {}; use fewer, or raise the limit",
                    options.operation, bins, bytes_text(memory_limit())));
  }
  const Range range = checked_range<T>(a, options);
  // A bound that the caller gives is a double, and one from floating-point data has its type.
  const bool is_own = is_floating(a.dtype()) && range.is_measured;
  return is_own ? spaced_edges<T>(range, bins) : spaced_edges<double>(range, bins);
}

template <class T>
std::vector<T> rounded(const std::vector<double>& values) {
  std::vector<T> result(values.size());
  std::ranges::transform(values, result.begin(), [](double x) { return static_cast<T>(x); });
  return result;
}

// A bin from (value - origin) * scale, which never falls as the value rises.
template <class T>
struct Estimate {
  T origin;
  T scale;
  T last_bin;

  dim_t at(T value, T bias) const {
    const T place = (value - origin) * scale + bias;
    return static_cast<dim_t>(place > 0 ? std::min(place, last_bin) : 0);
  }
};

// `Estimate::at` in a kernel, which takes the value and then the fields.
Value emit_estimate(const Emission& e, bool nearest_edge) {
  const Value place = (e[0] - e[1]) * e[2];
  const Value clamped = min(max(nearest_edge ? place + 0.5 : place, 0), e[3]);
  return convert(convert(clamped, ir::Type::i32), ir::Type::i64);
}

constexpr graph::Operation computed_bin{
    .name = "bin", .emit = [](const Emission& e) { return emit_estimate(e, false); }, .cost = 6};

// One comparison with the nearest edge settles the bin.
Value emit_corrected_bin(const Emission& e) {
  const Value nearest = emit_estimate(e, true);
  const Value edge = e.builder().gather(e.table, math::storage_of(e.table_dtype), nearest);
  return select(e[0] < edge, nearest - 1, nearest);
}

constexpr graph::Operation corrected_bin{
    .name = "corrected_bin", .emit = emit_corrected_bin, .cost = 14, .has_table = true};

// Whether the estimate is the bin, or up to `slack` more, for the extreme values of every bin.
template <class T>
bool always_holds(const Estimate<T>& estimate, const std::vector<T>& edges, bool whole_numbers,
                  dim_t slack) {
  const auto bins = static_cast<dim_t>(edges.size()) - 1;
  if (static_cast<dim_t>(estimate.last_bin) != bins - 1) return false;
  const T bias = static_cast<T>(slack) / 2;
  for (dim_t bin = 0; bin < bins; ++bin) {
    const T least = edges[as_size(bin)];
    T greatest = edges[as_size(bin + 1)];
    if (bin + 1 < bins) {
      const T below = std::nextafter(greatest, -std::numeric_limits<T>::infinity());
      greatest = whole_numbers ? std::floor(below) : below;
    }
    if (least > greatest) continue;
    if (estimate.at(least, bias) < bin || estimate.at(greatest, bias) > bin + slack) return false;
  }
  return true;
}

// Each value's bin, which means nothing where it is not `inside`.
struct Binned {
  Array bin;
  Array inside;
};

Array searched_bins(const Array& x, const Array& edges) {
  return searchsorted(edges({1, -1}), x, "right");
}

template <class T>
Binned bin_equally(const Array& a, const Binning& options) {
  std::vector<double> exact = equal_edges<T>(a, options);
  const dim_t bins = options.bins.count();
  const Estimate<T> estimate{static_cast<T>(exact.front()),
                             static_cast<T>(double(bins) / (exact.back() - exact.front())),
                             static_cast<T>(bins - 1)};
  const bool whole_numbers = !is_floating(a.dtype());
  if (whole_numbers) {
    // Whole edges part integers in the same way, and within a narrow type's range f32 holds them.
    const double top = std::floor(exact.back());
    for (double& edge : exact) edge = std::ceil(edge);
    exact.back() = top;
  }
  const std::vector<T> edges = rounded<T>(exact);
  const Array x = a.astype(dtype_of<T>);
  const Array inside = (x >= edges.front()) & (x <= edges.back());

  const auto everywhere = [&](T value) {
    return graph::constant(value, a.shape(), x.dtype(), a.device());
  };
  std::vector<Array> operands{x, everywhere(estimate.origin), everywhere(estimate.scale),
                              everywhere(estimate.last_bin)};
  const bool is_monotonic = std::isnormal(estimate.scale);
  if (is_monotonic && always_holds(estimate, edges, whole_numbers, 0)) {
    return {nodes::elementwise(computed_bin, i64, operands), inside};
  }
  operands.push_back(array(edges).to(a.device()));
  if (is_monotonic && always_holds(estimate, edges, whole_numbers, 1)) {
    return {nodes::elementwise(corrected_bin, i64, operands), inside};
  }
  return {searched_bins(x, operands.back()), inside};
}

Array checked_edges(const Array& edges, const Binning& options) {
  ops::refuse_complex(options.operation, edges.dtype());
  if (edges.ndim() != 1 || edges.size() < 2) {
    reject(options.operation, "expected a vector of at least two edges, got shape {}",
           edges.shape());
  }
  if (options.lo || options.hi)
    reject(options.operation, "expected edges or .lo and .hi, got both");
  const Array ascends = eval(edges)({0, -1}) <= edges({1, end});
  const auto refuse = [operation = options.operation](dim_t edge) {
    reject(operation, "expected ascending edges, got a fall or a NaN after edge {}", edge);
  };
  if (graph::is_traced(edges)) {
    return ops::checked_later(edges, {all(ascends), argmin(ascends)},
                              fmt::format("{}: edges ascend", options.operation),
                              [refuse](std::span<const dim_t> found) {
                                if (found[0] == 0) refuse(found[1]);
                              });
  }
  const graph::OwnReads reads(options.operation, "the edges must be checked");
  if (!all(ascends).item<bool>()) refuse(argmin(ascends).item<dim_t>());
  return edges;
}

Binned bin(const Array& a, const Binning& options) {
  ops::refuse_complex(options.operation, a.dtype());
  if (const std::optional<Array>& given = options.bins.edges()) {
    const Array edges = checked_edges(*given, options);
    return {searched_bins(a, edges), (a >= edges(0)) & (a <= edges(-1))};
  }
  const DefaultFloatMode mode;
  return compares_in_f32(a, options) ? bin_equally<float>(a, options)
                                     : bin_equally<double>(a, options);
}

// `find` gives the bins. That may read the data, so the other arguments are checked first.
Array count_in_bins(std::string_view operation, const Array& a, const Shape& bins,
                    std::optional<Array> weights, const std::optional<Array>& mask,
                    const auto& find) {
  const Array keep = ops::chosen(operation, a, mask);
  if (weights) weights = ops::broadcast(operation, *weights, a.shape());
  if (weights) ops::check_terms(operation, *weights);
  // The edges alone of an impossible grid would take long to make.
  graph::checked_volume(operation, bins);
  const Binned binned = find();
  Array amounts = mask ? binned.inside & keep : binned.inside;
  if (weights) amounts = where(amounts, *weights, false);
  return ops::totals(operation, bins, binned.bin, amounts);
}

}  // namespace

Array histogram(const Array& a, const HistogramOptions& options) {
  return count_in_bins("histogram", a, {options.bins.count()}, options.weights, options.where,
                       [&] { return bin(a, binning_of(options)); });
}

Array functions::histogram2d(const Array& x, const Array& y, const Histogram2dOptions& options) {
  constexpr std::string_view name = "histogram2d";
  const Shape shape = ops::broadcast_shapes(name, x.shape(), y.shape());
  const Array xs = ops::broadcast(name, x, shape);
  const Array ys = ops::broadcast(name, y, shape);
  const Shape bins{options.bins.x.count(), options.bins.y.count()};
  return count_in_bins(name, xs, bins, options.weights, options.where, [&] {
    const Binned row = bin(xs, {name, options.bins.x, options.lo.x, options.hi.x, options.where});
    const Binned column =
        bin(ys, {name, options.bins.y, options.lo.y, options.hi.y, options.where});
    return Binned{row.bin * bins[1] + column.bin, row.inside & column.inside};
  });
}

Array histogram_bin_edges(const Array& a, const HistogramOptions& options) {
  const Binning binning = binning_of(options);
  ops::refuse_complex(binning.operation, a.dtype());
  if (const std::optional<Array>& given = options.bins.edges()) {
    return checked_edges(*given, binning);
  }
  const DefaultFloatMode mode;
  const bool in_f32 = compares_in_f32(a, binning);
  const std::vector<double> edges =
      in_f32 ? equal_edges<float>(a, binning) : equal_edges<double>(a, binning);
  const bool gives_f32 = in_f32 && is_floating(a.dtype());
  return (gives_f32 ? array(rounded<float>(edges)) : array(edges)).to(a.device());
}

}  // namespace ingot
