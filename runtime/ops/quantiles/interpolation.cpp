#include "runtime/ops/quantiles/interpolation.hpp"

#include "jit/math/float_bits.hpp"
#include "runtime/ops/apply.hpp"

namespace ingot::quantiles {
namespace {

using ir::Value;

// Steps from the nearer end, so that the result is accurate near both. Each half is monotonic by
// itself, and stops at the mean.
Value emit_interpolation(const graph::Emission& e) {
  const Value low = e[0], high = e[1], fraction = e[2];
  // Halving is exact wherever a sum or a difference overflows.
  const Value sum = low + high, width = high - low;
  const Value mean = select(math::is_inf(sum), low * 0.5 + high * 0.5, sum * 0.5);
  const Value share = min(fraction, 1 - fraction);
  const Value step =
      select(math::is_inf(width), (high * 0.5 - low * 0.5) * (share * 2), width * share);
  const Value between = select(fraction < 0.5, min(low + step, mean), max(high - step, mean));
  const Value inside = select((fraction == 0.5) | !math::is_finite(mean), mean, between);
  return select(fraction == 0, low, select(low == high, high, inside));
}

constexpr graph::Operation interpolation{
    .name = "interpolate", .emit = emit_interpolation, .cost = 30};

}  // namespace

Array interpolated(const Array& low, const Array& high, const Array& fraction) {
  const DType type = fraction.dtype();
  return ops::apply_typed(interpolation, type, {{low, type}, {high, type}, {fraction, type}});
}

}  // namespace ingot::quantiles
