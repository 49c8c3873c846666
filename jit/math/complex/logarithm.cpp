#include "jit/math/complex/logarithm.hpp"

#include <cmath>

#include "jit/math/coefficients.hpp"
#include "jit/math/complex/range.hpp"
#include "jit/math/logarithm.hpp"
#include "jit/math/trigonometric.hpp"

namespace ingot::math {
namespace {

/// The number (norm(z) + extra) * 2^k, with z in range. Where its logarithm is not finite, k is
/// that value.
struct ScaledNorm {
  Complex z;
  Value extra;
  Value k;
};

/// For an `extra` that is negligible beside an extreme norm.
ScaledNorm scaled_norm(Complex z, Value extra) {
  const Value zero = constant(extra, 0);
  const Values all = extra.builder->when(is_extreme(z), {z.re, z.im, extra, zero}, [&] {
    const int exponent = rescue_exponent(extra);
    const Value large = norm(z) > 1;
    const Complex near = scaled(
        z, select(large, std::ldexp(1.0, -exponent), constant(zero, std::ldexp(1.0, exponent))));
    const Value ordinary = is_finite(z) & (norm(near) > 0);
    const Value special =
        select(is_inf(z), infinity, select(is_nan(z), quiet_nan(zero), -infinity));
    const Value k = select(large, 2 * exponent, constant(zero, -2 * exponent));
    return Values{select(ordinary, near.re, 1), select(ordinary, near.im, 0), zero,
                  select(ordinary, k, special)};
  });
  return {{all[0], all[1]}, all[2], all[3]};
}

/// The squares are summed exactly, since near the unit circle all their leading bits cancel the 1.
Pair half_log(const ScaledNorm& x) {
  const Pair first = two_product(x.z.re, x.z.re);
  const Pair second = two_product(x.z.im, x.z.im);
  const Pair sum = two_sum(first.hi, second.hi);
  const Pair errors = two_sum(first.lo + x.extra, second.lo);
  const auto [m, k] = split_normal(sum.hi);
  const Value unit = bitcast(to_bits(m) - to_bits(sum.hi) + to_bits(constant(m, 1)), m.type());
  const Pair offset = normalized(fast_two_sum(m - 1, sum.lo * unit) + scaled(errors, unit));
  return scaled(extended_log1p(offset, k + x.k), 0.5);
}

Complex from_pairs(Pair re, Pair upper, Value sign) {
  return {select(is_finite(re.hi), rounded(re), re.hi), odd_extension(rounded(upper), sign)};
}

Complex log_times(Complex z, const Numbers& factor) {
  const Pair unit = constant_pair(z.re, factor);
  const Pair re = log_modulus(z) * unit;
  return from_pairs(re, upper_angle(z.im, z.re) * unit, z.im);
}

}  // namespace

Pair log_modulus(Complex z) { return half_log(scaled_norm(z, constant(z.re, 0))); }

Complex log(Complex z) {
  const Pair re = log_modulus(z);
  return from_pairs(re, upper_angle(z.im, z.re), z.im);
}

Complex log2(Complex z) { return log_times(z, coefficients::log2_e); }
Complex log10(Complex z) { return log_times(z, coefficients::log10_e); }

Complex log1p(Complex z) {
  const Pair x = two_sum(constant(z.re, 1), z.re);
  const Pair re = half_log(scaled_norm({x.hi, z.im}, x.lo * fma(x.hi, 2, x.lo)));
  return from_pairs(re, upper_angle(z.im, x.hi), z.im);
}

}  // namespace ingot::math
