// Means and variances by group. They are made of exact sums, so no order of the rows changes them.
#include <cmath>

#include "ingot/group.hpp"
#include "ingot/operators.hpp"
#include "ingot/views.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/ops/parts.hpp"
#include "runtime/ops/positions.hpp"
#include "runtime/ops/segments.hpp"
#include "runtime/ops/totals.hpp"

namespace ingot {
namespace {

// No number of terms below this can overflow, nor can the others in units of `huge_unit`.
constexpr double huge = 0x1p984;
constexpr double huge_unit = 0x1p40;
// Of so many f32, the rounding of the mean adds at most 2^-28 of the variance, and nothing if they
// are equal.
constexpr dim_t most_uncorrected_rows = dim_t{1} << 26;

// Everything is computed in f64.
class Moments {
 public:
  Moments(std::string_view operation, const Array& a, const Integers& ids,
          std::optional<dim_t> segments)
      : operation_(operation), dtype_(a.dtype()), values_(a.astype(f64)) {
    ops::check_terms(operation, values_);
    parts_ = ops::checked_segments(operation, a, ids, segments);
    const Array ones = graph::constant(1, parts_.ids.shape(), i64, a.device());
    const Array rows = ops::totals(operation, {parts_.shape[0]}, parts_.ids, ones);
    counts_ = ops::spread(rows, parts_.shape, 0).astype(f64);
  }

  Array rounded(const Array& result) const {
    return is_floating(dtype_) ? result.astype(dtype_) : result;
  }

  Array mean() const {
    if (dtype_ != f64) return total(values_) / counts_;
    // Huge terms are scaled, and summed in slots of their own.
    const dim_t length = graph::volume(parts_.shape);
    const Array is_huge = abs(values_) >= huge;
    const Array sums =
        ops::totals(operation_, {2, length}, where(is_huge, parts_.slots + length, parts_.slots),
                    where(is_huge, values_ * (1 / huge_unit), values_));
    const Array plain = reshape(sums(0), parts_.shape);
    const Array scaled = reshape(sums(1), parts_.shape);
    return where(scaled == 0, plain / counts_, (scaled + plain / huge_unit) / counts_ * huge_unit);
  }

  Array variance(double correction) const {
    const Array deviations = values_ - ops::take_unchecked(operation_, mean(), parts_.ids, 0);
    const Array squares = total(square(deviations));
    const bool is_narrow = is_floating(dtype_) && dtype_ != f64;
    const bool needs_no_more = is_narrow && parts_.ids.size() <= most_uncorrected_rows;
    return (needs_no_more ? squares : about_true_mean(squares, total(deviations))) /
           maximum(counts_ - correction, 0);
  }

 private:
  Array total(const Array& terms) const {
    return ops::totals(operation_, parts_.shape, parts_.slots, terms);
  }

  // Takes from the squares what the mean's rounding added, which `drift`, the sum of the
  // deviations, gives. Where much cancels, the deviations are a few ulp, and both sums are exact.
  Array about_true_mean(const Array& squares, const Array& drift) const {
    const Array shift = drift / counts_;
    const Array rest = fma(-shift, counts_, drift) / counts_;
    return where(isinf(squares), squares,
                 maximum(fma(-rest, drift, fma(-shift, drift, squares)), 0));
  }

  std::string_view operation_;
  DType dtype_;
  Array values_;
  ops::Segments parts_;
  Array counts_;
};

}  // namespace

Array functions::segment_mean(const Array& a, const Integers& ids, std::optional<dim_t> segments) {
  return ops::part_by_part(a, [&](const Array& x) {
    const Moments moments("segment_mean", x, ids, segments);
    return moments.rounded(moments.mean());
  });
}

Array functions::segment_var(const Array& a, const Integers& ids, std::optional<dim_t> segments,
                             double correction) {
  if (!std::isfinite(correction))
    reject("segment_var", "expected a finite correction, got {}", correction);
  const Moments moments("segment_var", real(a), ids, segments);
  Array variance = moments.variance(correction);
  if (is_complex(a.dtype()))
    variance += Moments("segment_var", imag(a), ids, segments).variance(correction);
  return moments.rounded(variance);
}

}  // namespace ingot
