// The textbook formula, with one rounding in each of its three sums and one in each quotient. That
// keeps the error below 3 ulp, gives z / z = 1, and leaves zeros the formula's signs.
#include "jit/math/complex/quotient.hpp"

#include <cmath>

#include "jit/math/complex/range.hpp"

namespace ingot::math {
namespace {

/// The number `sum - excess`. Subtracting an excess of +0 keeps a -0, as adding it would not.
struct Dot {
  Value sum;
  Value excess;
};

/// a * b + c * d, after Kahan.
Dot dot(Value a, Value b, Value c, Value d) {
  const Value product = a * b;
  return {fma(c, d, product), fma(-a, b, product)};
}

Value quotient(Dot top, Dot bottom) {
  const Value inverse = 1 / bottom.sum;
  const Value guess = (top.sum - top.excess) * inverse;
  const Value over = fma(guess, bottom.sum, -top.sum) - fma(guess, bottom.excess, -top.excess);
  return fma(-over, inverse, guess);
}

/// Whether each part is 0 or moderate.
Value are_moderate(Complex z, Complex w) {
  const double limit = moderate_limit(z.re);
  Value least = constant(z.re, 1);
  // The number before 0 is a NaN, which `min` passes over in first place.
  for (const Value part : {w.re, w.im, z.re, z.im}) {
    least = min(bitcast(to_bits(abs(part)) - 1, part.type()), least);
  }
  const Value total = (abs(w.re) + abs(w.im)) + (abs(z.re) + abs(z.im));
  return (least >= 1 / limit) & (total <= limit);
}

constexpr int beyond_any_range = 1 << 14;

/// A part of a finite number, or of the direction of an infinite one. A zero has the least
/// exponent.
Decomposed decomposed(Value part, Value infinite) {
  const Value unit = with_sign_of(from_mask(is_inf(part), part.type()), part);
  const auto [mantissa, exponent] = frexp(select(infinite, unit, part));
  return {mantissa, select(mantissa == 0, -beyond_any_range, exponent)};
}

/// The number dot * 2^exponent.
struct WideDot {
  Dot dot;
  Value exponent;
};

WideDot wide_dot(Decomposed a, Decomposed b, Decomposed c, Decomposed d) {
  const Value first = a.exponent + b.exponent;
  const Value second = c.exponent + d.exponent;
  const Value top = max(first, second);
  const int negligible = -3 * format_of(a.mantissa.type()).fraction_bits;
  const auto aligned = [&](Value mantissa, Value exponent) {
    return mantissa * power_of_two(max(exponent - top, negligible));
  };
  return {dot(aligned(a.mantissa, first), b.mantissa, aligned(c.mantissa, second), d.mantissa),
          top};
}

/// The same formula on mantissas, with the exponents apart.
Complex wide_quotient(Complex z, Complex w) {
  const Value above = is_inf(z);
  const Value below = is_inf(w);
  const Decomposed a = decomposed(z.re, above);
  const Decomposed b = decomposed(z.im, above);
  const Decomposed c = decomposed(w.re, below);
  const Decomposed d = decomposed(w.im, below);
  const WideDot bottom = wide_dot(c, c, d, d);
  const Value lowered =
      select(above, -beyond_any_range, select(below, beyond_any_range, bottom.exponent));
  const Value by_real = (w.im == 0) & ((w.re == 0) | !is_finite(z));
  const auto over_bottom = [&](const WideDot& top, Value part) {
    const Value general = ldexp(quotient(top.dot, bottom.dot), top.exponent - lowered);
    return select(by_real, part / w.re, select(above & below, quiet_nan(part), general));
  };
  return {over_bottom(wide_dot(a, c, b, d), z.re),
          over_bottom(wide_dot(b, c, {-a.mantissa, a.exponent}, d), z.im)};
}

}  // namespace

Complex operator/(Complex z, Complex w) {
  const Dot bottom = dot(w.re, w.re, w.im, w.im);
  const Complex usual{quotient(dot(z.re, w.re, z.im, w.im), bottom),
                      quotient(dot(z.im, w.re, -z.re, w.im), bottom)};
  return when(!(are_moderate(z, w) & (bottom.sum > 0)), usual, [&] { return wide_quotient(z, w); });
}

Complex operator/(Complex z, Value x) {
  // NumPy adds the other part times 0 / x. Bounding that part keeps an infinity or NaN to itself.
  const Value slope = copy_sign(constant(x, 0), x);
  const auto bounded = [](Value part) { return max(min(part, 1), -1); };
  return {fma(bounded(z.im), slope, z.re) / x, fma(bounded(z.re), -slope, z.im) / x};
}

Complex reciprocal(Complex z) { return Complex{constant(z.re, 1), constant(z.re, 0)} / z; }

}  // namespace ingot::math
