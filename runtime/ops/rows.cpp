// Softmax and the normalisations, composed so that the planner runs them a few rows at a time.
#include "ingot/rows.hpp"

#include <cmath>

#include "ingot/math.hpp"
#include "ingot/operators.hpp"
#include "ingot/views.hpp"
#include "jit/math/formats.hpp"
#include "jit/support/float_mode.hpp"
#include "runtime/graph/strided.hpp"
#include "runtime/ops/arguments.hpp"

namespace ingot {
namespace {

// An array in the type that it is computed in, and how to reduce its rows.
struct Rows {
  Rows(std::string_view operation, const Array& a, const Axes& axis, DType result)
      : dtype(is_floating(result) ? result : f64),
        values(a.astype(math::is_half(dtype) ? f32 : dtype)),
        each{.axis = axis, .keepdims = true} {
    const std::uint32_t axes = ops::checked_axes(operation, axis, a.ndim());
    for (dim_t i = 0; i < a.ndim(); ++i) length *= graph::has_axis(axes, i) ? a.dim(i) : 1;
  }

  DType dtype;  // of the result
  Array values;
  ReduceOptions each;
  dim_t length = 1;
};

// logsumexp = peak + excess, where `shifted` is the values less the peak.
struct LogSum {
  Array peak;
  Array shifted;
  Array excess;
};

LogSum log_sum(const Rows& rows) {
  const Array greatest = max(rows.values, rows.each);
  const Array peak = where(isfinite(greatest), greatest, 0);
  const Array shifted = rows.values - peak;
  // The peak's own term is 1. It is kept out of the sum, where it would swamp the small ones.
  const Array is_peak = shifted == 0;
  const Array others = sum(where(is_peak, 0, exp(shifted)), rows.each);
  const Array ties = (count_nonzero(is_peak, rows.each) - 1).astype(others.dtype());
  return {peak, shifted, log1p(others + ties)};
}

Rows rows_to_normalise(std::string_view operation, const Array& a, const NormOptions& options) {
  if (!std::isfinite(options.eps) || options.eps < 0) {
    reject(operation, "expected a finite eps of at least 0, got {}", options.eps);
  }
  DType dtype = a.dtype();
  for (const std::optional<Array>& factor : {options.weight, options.bias}) {
    if (factor) dtype = result_type(dtype, ops::broadcast(operation, *factor, a.shape()).dtype());
  }
  return {operation, a, options.axis, dtype};
}

// weight * values / sqrt(spread^2 + eps) + bias
Array normalised(const Array& values, const Array& spread, const NormOptions& options) {
  Array result = values / hypot(spread, std::sqrt(options.eps));
  if (options.weight) result = result * options.weight->astype(values.dtype());
  if (options.bias) result = result + options.bias->astype(values.dtype());
  return result;
}

}  // namespace

Array softmax(const Array& a, const SoftmaxOptions& options) {
  const Rows rows("softmax", a, options.axis, a.dtype());
  if (a.size() == 0) return a.astype(rows.dtype);
  const Array terms = exp(rows.values - max(rows.values, rows.each));
  return (terms / sum(terms, rows.each)).astype(rows.dtype);
}

Array log_softmax(const Array& a, const SoftmaxOptions& options) {
  const Rows rows("log_softmax", a, options.axis, a.dtype());
  if (a.size() == 0) return a.astype(rows.dtype);
  const LogSum total = log_sum(rows);
  return (total.shifted - total.excess).astype(rows.dtype);
}

Array logsumexp(const Array& a, const ReduceOptions& options) {
  const DType dtype = options.dtype.value_or(a.dtype());
  if (options.dtype && !is_floating(dtype)) {
    reject("logsumexp", "expected a floating-point .dtype, got {}", dtype);
  }
  const Rows rows("logsumexp", a.astype(dtype), options.axis, dtype);
  Array result;
  if (a.size() == 0) {
    result = log(sum(rows.values, rows.each));
  } else {
    const LogSum total = log_sum(rows);
    result = total.peak + total.excess;
  }
  return (options.keepdims ? result : squeeze(result, options.axis)).astype(rows.dtype);
}

Array rms_norm(const Array& a, const NormOptions& options) {
  const DefaultFloatMode mode;
  const Rows rows = rows_to_normalise("rms_norm", a, options);
  const Array rms = norm(rows.values, rows.each) / std::sqrt(static_cast<double>(rows.length));
  return normalised(rows.values, rms, options).astype(rows.dtype);
}

Array layer_norm(const Array& a, const NormOptions& options) {
  const DefaultFloatMode mode;
  const Rows rows = rows_to_normalise("layer_norm", a, options);
  // Under a large offset the mean's rounding error is not small beside the spread, so the mean is
  // taken again of what is left.
  const Array near = rows.values - mean(rows.values, rows.each);
  const Array centred = near - mean(near, rows.each);
  return normalised(centred, stddev(near, rows.each), options).astype(rows.dtype);
}

}  // namespace ingot
