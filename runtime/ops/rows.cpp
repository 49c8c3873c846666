// Softmax and the normalisations, composed so that the planner runs them a few rows at a time.
#include "ingot/rows.hpp"

#include <cmath>

#include "ingot/math.hpp"
#include "ingot/operators.hpp"
#include "ingot/views.hpp"
#include "jit/kernel/accumulators/accumulators.hpp"
#include "jit/math/formats.hpp"
#include "jit/support/float_mode.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/ops/apply.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/masks.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/parts.hpp"
#include "runtime/ops/promotion.hpp"

namespace ingot {
namespace {

using math::Statistic;

DType floating_type(std::string_view operation, DType dtype) {
  ops::refuse_complex(operation, dtype);
  return is_floating(dtype) ? dtype : f64;
}

// An array in the type that it is computed in, and how to reduce its rows.
struct Rows {
  Rows(std::string_view operation, const Array& a, const Axes& axis, DType result)
      : dtype(floating_type(operation, result)),
        values(a.astype(math::is_half(dtype) ? f32 : dtype)),
        each{.axis = axis, .keepdims = true},
        axes(ops::checked_axes(operation, axis, a.ndim())) {
    for (dim_t i = 0; i < a.ndim(); ++i) length *= graph::has_axis(axes, i) ? a.dim(i) : 1;
  }

  // One result for each row of `a`, which is like the values and not empty.
  Array reduce(const graph::Reduction& reduction, const Array& a) const {
    Shape shape = a.shape();
    for (dim_t i = 0; i < shape.size(); ++i) {
      if (graph::has_axis(axes, i)) shape[i] = 1;
    }
    return nodes::reduce(reduction, a.dtype(), shape, axes, {&a, 1});
  }

  DType dtype;  // of the result
  Array values;
  ReduceOptions each;
  std::uint32_t axes;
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
  ops::Promotion types;
  types.add(a.dtype());
  for (const std::optional<Array>& factor : {options.weight, options.bias}) {
    if (factor) types.add(ops::broadcast(operation, *factor, a.shape()).dtype());
  }
  return {operation, a, options.axis, types.result()};
}

template <Statistic part>
constexpr graph::Reduction scaled_mean{
    "mean", [](const graph::Accumulation& x) { return math::scaled_mean(x.input, part); }};
template <bool lifts, Statistic part>
constexpr graph::Reduction scaled_norm{
    "norm", [](const graph::Accumulation& x) { return math::scaled_norm(x.input, lifts, part); }};
template <Statistic part>
constexpr graph::Reduction lifted_moments{
    "stddev", [](const graph::Accumulation& x) { return math::lifted_moments(x.input, part); }};

// Divides rows by sqrt(spread^2 + eps), for an eps that need not fit their type.
class Divider {
 public:
  Divider(double eps, DType dtype) : root_(std::sqrt(eps)), dtype_(dtype) {}

  // Whether the divisor can be subnormal, and so short of digits.
  bool needs_lifting() const {
    return root_ < std::ldexp(1.0, math::format_of(dtype_).min_exponent());
  }

  // The values and the spread of each row have been multiplied by its `scale`.
  Array operator()(const Array& values, const Array& spread, const Array& scale) const {
    if (needs_lifting()) return values / hypot(spread, where(scale > 1, lifted(), scale * root_));
    const int large = math::format_of(dtype_).max_exponent * 3 / 4;
    if (std::ilogb(root_) <= large) return values / hypot(spread, scale * root_);
    // The root or the divisor could overflow.
    const int shift = large - std::ilogb(root_);
    return ldexp(values, shift) / hypot(ldexp(spread, shift), scale * std::ldexp(root_, shift));
  }

 private:
  // The floor is nothing beside a lifted spread, and keeps a row without any from giving 0 / 0.
  double lifted() const {
    constexpr double least = std::numeric_limits<float>::denorm_min();
    return root_ == 0 ? 0 : std::max(std::ldexp(root_, math::lift_of(dtype_)), least);
  }

  double root_;
  DType dtype_;
};

// x * weight + bias, in two roundings unless the product alone overflows.
constexpr graph::Operation weigh_and_shift{.name = "weigh_and_shift",
                                           .emit =
                                               [](const graph::Emission& x) {
                                                 const ir::Value plain = x[0] * x[1] + x[2];
                                                 return select(math::is_finite(plain), plain,
                                                               fma(x[0], x[1], x[2]));
                                               },
                                           .cost = 6};

Array weighted(const Array& x, const NormOptions& options) {
  if (!options.bias) return options.weight ? x * options.weight->astype(x.dtype()) : x;
  const Array bias = options.bias->astype(x.dtype());
  if (!options.weight) return x + bias;
  return ops::apply(weigh_and_shift, ops::Domain::floating,
                    {x, options.weight->astype(x.dtype()), bias});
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
  ops::refuse_complex("logsumexp", a.dtype());
  if (options.dtype && !is_floating(dtype)) {
    reject("logsumexp", "expected a floating-point .dtype, got {}", dtype);
  }
  Rows rows("logsumexp", a.astype(dtype), options.axis, dtype);
  rows.values = ops::filled("logsumexp", rows.values, options.where, -math::infinity);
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
  if (a.size() == 0) return a.astype(rows.dtype);
  const Divider divide(options.eps, rows.values.dtype());
  const bool lifts = divide.needs_lifting();
  const Array scale = rows.reduce(
      lifts ? scaled_norm<true, Statistic::scale> : scaled_norm<false, Statistic::scale>,
      rows.values);
  const Array length = rows.reduce(
      lifts ? scaled_norm<true, Statistic::spread> : scaled_norm<false, Statistic::spread>,
      rows.values);
  const Array rms = length / std::sqrt(static_cast<double>(rows.length));
  return weighted(divide(rows.values * scale, rms, scale), options).astype(rows.dtype);
}

Array layer_norm(const Array& a, const NormOptions& options) {
  const DefaultFloatMode mode;
  const Rows rows = rows_to_normalise("layer_norm", a, options);
  if (a.size() == 0) return a.astype(rows.dtype);
  const Divider divide(options.eps, rows.values.dtype());
  const Array scale = rows.reduce(scaled_mean<Statistic::scale>, rows.values);
  const Array near =
      fma(rows.values, scale, -rows.reduce(scaled_mean<Statistic::mean>, rows.values));
  // Under a large offset the mean's rounding error is not small beside the spread, so the mean is
  // taken again of what is left.
  const Array rest = mean(near, rows.each);
  if (!divide.needs_lifting()) {
    const Array result = divide(near - rest, stddev(near, rows.each), scale);
    return weighted(result, options).astype(rows.dtype);
  }
  // A row that is both shrunk and lifted is constant, so only the lift matters.
  const Array lift = rows.reduce(lifted_moments<Statistic::scale>, near);
  const Array centre = where(lift > 1, rows.reduce(lifted_moments<Statistic::mean>, near), rest);
  const Array spread = rows.reduce(lifted_moments<Statistic::spread>, near);
  const Array result = divide(fma(near, lift, -centre), spread, lift * scale);
  return weighted(result, options).astype(rows.dtype);
}

}  // namespace ingot
