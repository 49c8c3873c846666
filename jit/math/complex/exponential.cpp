#include "jit/math/complex/exponential.hpp"

#include <numbers>

#include "jit/math/complex/range.hpp"
#include "jit/math/exponential.hpp"
#include "jit/math/hyperbolic.hpp"
#include "jit/math/trigonometric.hpp"

namespace ingot::math {
namespace {

/// Beyond this, e^x times any sine is 0 or infinite.
double exp_reach(Value model) { return by_type(model, 250.0, 2000.0); }

/// A NaN passes through.
Value clamped(Value x, double limit) { return min(limit, max(-limit, x)); }

Value is_wide(Value x) { return !(abs(x) <= normal_exp_limit(x)); }

SineAndCosine turn_by(Value angle) { return sine_and_cosine(reduce_angle(abs(angle)), angle); }

/// factor * fraction * 2^k, for a k of up to three times the exponent range. The factor is scaled
/// first, since it may be subnormal.
Value wide_product(Value factor, Value fraction, Value k) {
  const Exponent third = Exponent::nearest(k, 1.0 / 3);
  const Exponent rest = Exponent::nearest(fma(third.real(), -2, k), 1);
  return factor * third.power() * fraction * third.power() * rest.power();
}

/// e^z for any z, given e^re as fraction * 2^k.
Complex wide_exp(Complex z, Value fraction, Value k, const SineAndCosine& turn) {
  const Value aimless = is_inf(z.re) & !is_finite(z.im);
  const Value re = select(aimless, max(z.re, 0), wide_product(turn.cosine.hi, fraction, k));
  const Value flat = (z.im == 0) | (aimless & (z.re < 0));
  const Value zero = with_sign_of(constant(re, 0), z.im);
  return {re, select(flat, zero, wide_product(turn.sine.hi, fraction, k))};
}

/// e^z from its two factors. Of z itself only the signs and rough sizes count.
Complex polar(Complex z, const Scaled<Value>& e, const SineAndCosine& turn) {
  const Value modulus = e.fraction * e.k.power();
  return when(is_wide(z.re), {modulus * turn.cosine.hi, modulus * turn.sine.hi},
              [&] { return wide_exp(z, e.fraction, e.k.real(), turn); });
}

enum class Parity : std::uint8_t { even, odd };

/// cosh or sinh.
Complex mean_of_exponentials(Complex z, Parity parity) {
  const bool odd = parity == Parity::odd;
  const SineAndCosine turn = turn_by(z.im);
  const Value re = (odd ? sinh(z.re) : cosh(z.re)) * turn.cosine.hi;
  const Complex usual{re, (odd ? cosh(z.re) : sinh(z.re)) * turn.sine.hi};
  return when(is_wide(z.re) | !is_finite(z.im), usual, [&] {
    const Value a = abs(z.re);
    const auto [fraction, k] = scaled_exp(min(exp_reach(a), a));
    Complex mean = wide_exp({a, z.im}, fraction, k.real() - 1, turn);
    Value& with_sinh = odd ? mean.re : mean.im;
    with_sinh = odd_extension(select(a == 0, 0, with_sinh), canonical(z.re));
    return mean;
  });
}

Complex times_i(Complex z) { return {-z.im, z.re}; }
Complex over_i(Complex z) { return {z.im, -z.re}; }

}  // namespace

Complex exp(Complex z) {
  const Scaled<Value> e = scaled_exp(clamped(z.re, exp_reach(z.re)));
  return polar(z, e, turn_by(z.im));
}

Complex exp2(Complex z) {
  const Scaled<Value> e = scaled_exp2(clamped(z.re, exp_reach(z.re) * std::numbers::log2e));
  return polar({z.re * std::numbers::ln2, z.im}, e,
               sine_and_cosine(reduce_times_ln2(abs(z.im)), z.im));
}

Complex exp(Pair re, Pair im) {
  const double reach = exp_reach(re.hi);
  const auto [fraction, k] =
      precise_exp(Pair{clamped(re.hi, reach), select(abs(re.hi) < reach, re.lo, 0)});
  const ReducedAngle angle = reduce_angle(flip_sign(im, to_bits(im.hi)));
  return polar({re.hi, im.hi}, {rounded(fraction), k}, sine_and_cosine(angle, im.hi));
}

Complex expm1(Complex z) {
  const Scaled<Pair> e = precise_exp(clamped(z.re, exp_reach(z.re)));
  const Pair fraction = renormalized(e.fraction);
  const SineAndCosine turn = turn_by(z.im);
  const Pair product = fraction * turn.cosine;
  const Value power = e.k.power();
  const Pair leading = two_sum(product.hi * power, constant(power, -1));
  const Complex usual{leading.hi + fma(product.lo, power, leading.lo),
                      fraction.hi * power * turn.sine.hi};
  return when(is_wide(z.re), usual, [&] {
    const Complex whole = wide_exp(z, fraction.hi, e.k.real(), turn);
    return Complex{whole.re - 1, whole.im};
  });
}

Complex sinh(Complex z) { return mean_of_exponentials(z, Parity::odd); }
Complex cosh(Complex z) { return mean_of_exponentials(z, Parity::even); }

// With e = exp(-2 |re|) it is (1 - e^2 + 4 e sin cos i) / ((1 - e)^2 + 4 e cos^2), in which nothing
// cancels at the poles.
Complex tanh(Complex z) {
  const Value a = abs(z.re);
  const Value one = constant(a, 1);
  const Scaled<Pair> decay = precise_exp(max(-exp_reach(a), a * -2));
  const Pair fraction = renormalized(decay.fraction);
  const Pair e = scaled(fraction, decay.k.power());
  const SineAndCosine turn = turn_by(abs(z.im));
  const Pair gap = normalized(-e + one);
  const Pair weight = scaled(e, 4) * turn.cosine;
  const Pair bottom = gap * gap + weight * turn.cosine;
  const Complex usual{rounded(gap * (e + one) / bottom), rounded(weight * turn.sine / bottom)};
  const Complex first_quadrant = when(!((a <= 20) & is_finite(z.im)), usual, [&] {
    const Value re = select(a == infinity, 1,
                            select(a == 0, 0, select(is_finite(z.im), min(1, a), quiet_nan(a))));
    const Value im = wide_product(turn.sine.hi * turn.cosine.hi * 4, fraction.hi, decay.k.real());
    return Complex{re, select((a == infinity) | (z.im == 0), 0, im)};
  });
  return {odd_extension(first_quadrant.re, z.re),
          odd_extension(first_quadrant.im, canonical(z.im))};
}

Complex sin(Complex z) { return over_i(sinh(times_i(z))); }
Complex cos(Complex z) { return cosh(times_i(z)); }
Complex tan(Complex z) { return over_i(tanh(times_i(z))); }

}  // namespace ingot::math
