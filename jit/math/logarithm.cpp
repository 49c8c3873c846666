#include "jit/math/logarithm.hpp"

#include <cmath>
#include <numbers>

#include "jit/math/coefficients.hpp"
#include "jit/math/exponential.hpp"

namespace ingot::math {
namespace {

Value bits_of(Value model, double number) { return to_bits(constant(model, number)); }

/// log(1 + f) = f - f^2 / 2 + s * weight. The quotient s enters only that small last term.
struct Correction {
  Value s;
  Value weight;
};

Correction correction(Value f) {
  const Value s = f / (f + 2);
  const Value z = s * s;
  return {s, fma(z, polynomial(z, coefficients::log_series), f * 0.5 * f)};
}

/// log(1 + f) + k log(2) + `extra`, which is small.
Value log_sum(Value f, Value k, Value extra) {
  const auto [s, weight] = correction(f);
  const Value rest = fma(-(f * 0.5), f, fma(s, weight, extra));
  return fma(k, part(f, coefficients::ln2), f + rest);
}

/// log(1 + f), not normalised.
Pair offset_log(Value f) {
  const auto [s, weight] = correction(f);
  const Pair quadratic = fma_pair(-(f * 0.5), f, f);
  return {quadratic.hi, fma(s, weight, quadratic.lo)};
}

Pair mantissa_log(Value m) { return offset_log(m - 1); }

}  // namespace

NearOne split_normal(Value x) {
  const Format format = format_of(x.type());
  const Value least = bits_of(x, std::numbers::sqrt2 / 2);
  // The sum carries into the exponent field just where the mantissa reaches sqrt(2).
  const Value moved = to_bits(x) + (bits_of(x, 1) - least);
  const Value fraction = moved & ((std::uint64_t{1} << format.fraction_bits) - 1);
  // AVX2 cannot convert an i64, so the field becomes the low bits of a real.
  const Value field = shr_u(moved, format.fraction_bits) | bits_of(x, rounding_shift(x));
  return {bitcast(fraction + least, x.type()),
          bitcast(field, x.type()) - (rounding_shift(x) + format.max_exponent)};
}

NearOne split(Value x) {
  const Format format = format_of(x.type());
  const Value least_normal = bits_of(x, std::ldexp(1.0, format.min_exponent()));
  // One wrapping sum puts every x but the positive normal ones below the least normal's image.
  const Value unusual = to_bits(x) + least_normal < least_normal + least_normal;
  const NearOne usual = split_normal(x);
  const Values parts = x.builder->when(unusual, {usual.m, usual.k}, [&] {
    const NearOne lifted = split_normal(x * std::ldexp(1.0, format.fraction_bits));
    const Value positive = select(x == infinity, x, lifted.k - format.fraction_bits);
    return Values{lifted.m, select(x > 0, positive, select(x == 0, -infinity, quiet_nan(x)))};
  });
  return {parts[0], parts[1]};
}

Value log(NearOne x) { return log_sum(x.m - 1, x.k, x.k * part(x.k, coefficients::ln2, 1)); }

Pair extended_log(NearOne x) {
  return add_multiple(x.k, constant_pair(x.k, coefficients::ln2), mantissa_log(x.m));
}

Pair extended_log(Pair x) {
  const Pair leading = extended_log(split(x.hi));
  return {leading.hi, leading.lo + x.lo / x.hi};
}

Pair extended_log1p(Pair f, Value k) {
  const Pair leading = offset_log(f.hi);
  const Value missed = fma(-f.lo, f.hi, f.lo);
  return add_multiple(k, constant_pair(k, coefficients::ln2), {leading.hi, leading.lo + missed});
}

Pair precise_log(NearOne x) {
  const Value f = x.m - 1;
  const Value half = f * 0.5;
  const Value t = f / (half + 1);
  // What the rounding of t costs the logarithm, to first order.
  const Value missed = fma(-t, half, f - t) / fma(t, 0.5, 1);
  const Pair z = two_product(t, t);
  const Value series = polynomial(z.hi, coefficients::precise_log_series);
  const Pair twelfth = constant_pair(t, coefficients::one_twelfth);
  const Pair factor = fma_pair(z.hi, series, twelfth.hi);
  const Pair cubic = (z * t) * Pair{factor.hi, factor.lo + fma(z.lo, series, twelfth.lo)};
  const Pair sum = fast_two_sum(t, cubic.hi);
  return add_multiple(x.k, constant_pair(t, coefficients::ln2),
                      {sum.hi, sum.lo + (cubic.lo + missed)});
}

Value log(Value x) { return log(split(x)); }

Value log2(Value x) {
  const auto [m, k] = split(x);
  const Pair fraction = mantissa_log(m) * constant_pair(x, coefficients::log2_e);
  const Pair sum = fast_two_sum(k, fraction.hi);
  return select(is_finite(k), sum.hi + (sum.lo + fraction.lo), k);
}

Value log10(Value x) {
  const auto [m, k] = split(x);
  const Pair fraction = mantissa_log(m) * constant_pair(x, coefficients::log10_e);
  const Pair sum = add_multiple(k, constant_pair(x, coefficients::log10_2), fraction);
  return select(is_finite(k), rounded(sum), k);
}

Value log1p(Value x) {
  const Pair sum = two_sum(constant(x, 1), x);
  const auto [m, k] = split(sum.hi);
  const Value unscaled = k == 0;
  const Value lost = fma(k, part(x, coefficients::ln2, 1), sum.lo / sum.hi);
  const Value result = log_sum(select(unscaled, x, m - 1), k, select(unscaled, 0, lost));
  return select(is_finite(k), copy_sign(result, x), k);
}

Value logaddexp(Value a, Value b) {
  // Equal infinities have no difference.
  const Value gap = select(a == b, 0, -abs(a - b));
  return max(a, b) + log1p(exp(gap));
}

}  // namespace ingot::math
