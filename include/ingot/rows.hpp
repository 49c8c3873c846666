// Functions that rescale each row by a compensated statistic of that row. Integers give f64; f16
// and bf16 are computed in f32 and rounded once.
#pragma once

#include <concepts>
#include <optional>

#include "ingot/reduce.hpp"

namespace ingot {

/// The options of `softmax` and `log_softmax`.
struct SoftmaxOptions {
  /// The axis, or axes, that a row runs along.
  Axes axis = -1;
};

/// exp(a) / sum(exp(a)), without overflow. An element of -inf gives 0; a row of nothing else, or
/// with +inf or NaN in it, gives NaN.
[[nodiscard]] INGOT_API Array softmax(const Array& a, const SoftmaxOptions& options = {});
/// The same with only the axis given.
[[nodiscard]] Array softmax(const Array& a, std::integral auto axis) {
  return softmax(a, {.axis = static_cast<dim_t>(axis)});
}

/// a - logsumexp(a), accurate also where one element dominates its row.
[[nodiscard]] INGOT_API Array log_softmax(const Array& a, const SoftmaxOptions& options = {});
/// The same with only the axis given.
[[nodiscard]] Array log_softmax(const Array& a, std::integral auto axis) {
  return log_softmax(a, {.axis = static_cast<dim_t>(axis)});
}

/// log(sum(exp(a))), without overflow; by default over all axes. No elements give -inf.
[[nodiscard]] INGOT_API Array logsumexp(const Array& a, const ReduceOptions& options = {});

/// What is added to the mean square or variance unless another value is given.
inline constexpr double default_norm_eps = 1e-5;

/// The options of `rms_norm` and `layer_norm`.
struct NormOptions {
  /// The axis, or axes, that a row runs along.
  Axes axis = -1;
  /// Added under the root.
  double eps = default_norm_eps;
  /// Multiplied in, and then added, before the result is rounded. Both broadcast to the array, and
  /// promote with it.
  std::optional<Array> weight{};
  std::optional<Array> bias{};
};

/// a / sqrt(mean(a * a) + eps), where the squares neither overflow nor underflow.
[[nodiscard]] INGOT_API Array rms_norm(const Array& a, const NormOptions& options = {});
/// The same over the last axis, with positional arguments.
[[nodiscard]] Array rms_norm(const Array& a, std::floating_point auto eps) {
  return rms_norm(a, {.eps = eps});
}
[[nodiscard]] Array rms_norm(const Array& a, const std::derived_from<Array> auto& weight,
                             double eps = default_norm_eps) {
  return rms_norm(a, {.eps = eps, .weight = weight});
}

/// (a - mean(a)) / sqrt(var(a) + eps), accurate also under a large offset.
[[nodiscard]] INGOT_API Array layer_norm(const Array& a, const NormOptions& options = {});
/// The same over the last axis, with positional arguments.
[[nodiscard]] Array layer_norm(const Array& a, std::floating_point auto eps) {
  return layer_norm(a, {.eps = eps});
}
[[nodiscard]] inline Array layer_norm(const Array& a, const Array& weight, const Array& bias,
                                      double eps = default_norm_eps) {
  return layer_norm(a, {.eps = eps, .weight = weight, .bias = bias});
}

}  // namespace ingot
