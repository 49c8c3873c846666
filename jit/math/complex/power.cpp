#include "jit/math/complex/power.hpp"

#include "jit/math/complex/exponential.hpp"
#include "jit/math/complex/logarithm.hpp"
#include "jit/math/complex/modulus.hpp"
#include "jit/math/complex/quotient.hpp"
#include "jit/math/complex/range.hpp"
#include "jit/math/trigonometric.hpp"

namespace ingot::math {
namespace {

// As in NumPy, so that powers which are exact there are exact here.
constexpr int product_limit = 100;
constexpr int product_limit_bits = 7;

/// first * z^(2 n) by squaring, for a whole real n below half the limit.
Complex times_even_power(Complex first, Complex z, Value n) {
  const Values end = n.builder->repeat_while(
      product_limit_bits - 1, {first.re, first.im, z.re, z.im, n},
      [](const Values& state) { return state[4] > 0; },
      [](const Values& state) {
        const Complex product{state[0], state[1]};
        const Complex base{state[2], state[3]};
        const Complex square = base * base;
        const Value rest = floor(state[4] * 0.5);
        const Complex next = select(rest + rest == state[4], product, product * square);
        return Values{next.re, next.im, square.re, square.im, rest};
      });
  return {end[0], end[1]};
}

/// z^n, for a whole real n from 0 to the limit.
Complex repeated_product(Complex z, Value n) {
  const Value half = floor(n * 0.5);
  const Complex first = select(half + half == n, Complex{constant(n, 1), constant(n, 0)}, z);
  return when(half > 0, first, [&] { return times_even_power(first, z, half); });
}

/// Normalised, with `hi` as plain arithmetic gives it where that is not finite.
Pair renormalised(Pair x) { return two_sum(x.hi, select(is_finite(x.lo), x.lo, 0)); }

Complex general_power(Complex z, Complex w) {
  const Pair length = log_modulus(z);
  const Pair angle = flip_sign(upper_angle(z.im, z.re), to_bits(z.im));
  const Pair re = renormalised(length * w.re - angle * w.im);
  return exp(re, renormalised(angle * w.re + length * w.im));
}

Complex any_power(Complex z, Complex w) {
  const Value n = abs(w.re);
  const Value whole = (w.im == 0) & (rint(n) == n) & (n < product_limit);
  const Complex product = repeated_product(z, select(whole, n, 0));
  const Value inverted = w.re < 0;
  const double least = 1 / (moderate_limit(n) * moderate_limit(n));
  const Value faded = inverted & (abs(product.re) + abs(product.im) < least);
  const Value serves = whole & ((n == 1) | (is_finite(product) & !faded));
  const Complex exact = when(serves & inverted, product, [&] { return reciprocal(product); });
  const Value halves = (w.re == 0.5) & (w.im == 0);
  const Complex simple = when(halves, exact, [&] { return sqrt(z); });
  return when(!(serves | halves), simple, [&] { return general_power(z, w); });
}

}  // namespace

Complex pow(Complex z, Complex w) {
  return when((w.re != 2) | (w.im != 0), z * z, [&] { return any_power(z, w); });
}

}  // namespace ingot::math
