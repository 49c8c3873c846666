#include "jit/math/power.hpp"

#include <cmath>

#include "jit/math/coefficients.hpp"
#include "jit/math/exponential.hpp"
#include "jit/math/logarithm.hpp"

namespace ingot::math {
namespace {

/// x^y from |x|^y, with the cases in which that is NaN although x^y is not.
Value with_sign_and_limits(Value magnitude, Value x, Value y) {
  const Value whole = rint(y) == y;
  const Value half = y * 0.5;
  const Value odd = whole & (rint(half) != half);
  const Value unsigned_power = select((x == -1) & whole, 1, magnitude);
  const Value power = select(odd, odd_extension(unsigned_power, x), unsigned_power);
  const Value complex = (x < 0) & is_finite(x) & !whole;
  return select((x == 1) | (y == 0), 1, select(complex, quiet_nan(x), power));
}

Value general_power(Value x, Value y) {
  const Pair exponent = precise_log(split(abs(x))) * y;
  const Scaled<Pair> e = precise_exp(exponent);
  const Value fraction = rounded(e.fraction);
  const Value usual = (abs(exponent.hi) <= normal_exp_limit(x)) & (x > 0);
  return x.builder->when(!usual, fraction * e.k.power(), [&] {
    return with_sign_and_limits(e.k.scale_widely(fraction, exponent.hi), x, y);
  });
}

/// Doubles the correct bits of a cube root of `cube`, and rounds almost correctly at the end.
Value refined_cbrt(Value root, Value cube) {
  const Pair square = two_product(root, root);
  const Value excess = fma(square.lo, root, fma(square.hi, root, -cube));
  return root - excess / (square.hi * 3);
}

}  // namespace

Value pow(Value x, Value y) {
  // Squares are common enough to be worth a single, correctly rounded product.
  return x.builder->when(y != 2, x * x, [&] { return general_power(x, y); });
}

Value cbrt(Value x) {
  const auto [m, k] = split(abs(x));
  const Exponent third = Exponent::nearest(k, 1.0 / 3);
  const Value left = fma(third.real(), -3, k);
  const auto for_left = [&left](double below, double above) {
    return select(left < 0, below, select(left > 0, above, constant(left, 1)));
  };
  const Value cube = m * for_left(0.5, 2);
  const Value guess = polynomial(m, coefficients::cbrt_guess) * for_left(0.7937005, 1.259921);
  Value root = refined_cbrt(guess, cube);
  if (x.type() == Type::f64) root = refined_cbrt(root, cube);
  return select(is_finite(k), odd_extension(root * third.power(), x), x);
}

Value rsqrt(Value x) { return 1 / sqrt(x); }

Value hypot(Value x, Value y) {
  const Type type = x.type();
  const double least = std::ldexp(1.0, format_of(type).min_exponent());
  const Value larger = min(max(max(abs(x), abs(y)), least), 1 / least);
  const Value scale_bits = to_bits(larger) & to_bits(constant(x, infinity));
  const Value inverse_scale = bitcast((to_bits(constant(x, 1)) << 1) - scale_bits, type);
  const Value a = x * inverse_scale;
  const Value b = y * inverse_scale;
  const Pair sum = two_product(a, a) + two_product(b, b);
  const Value length = rounded(sqrt(sum)) * bitcast(scale_bits, type);
  return select(is_inf(x) | is_inf(y), infinity, select(sum.hi == 0, 0, length));
}

Value integer_pow(Value base, Value exponent, bool is_signed) {
  const Value negative = is_signed ? exponent < 0 : base.builder->mask(false);
  // Only 1 and -1 have whole reciprocals, and for them only the exponent's parity matters.
  const Values start{constant(base, 1), base, select(negative, exponent & 1, exponent)};
  const Values end = base.builder->repeat_while(
      bit_width(base.type()), start, [](const Values& state) { return state[2] != 0; },
      [](const Values& state) {
        const Value product = select((state[2] & 1) != 0, state[0] * state[1], state[0]);
        return Values{product, state[1] * state[1], shr_u(state[2], 1)};
      });
  return is_signed ? select(negative & (base != 1) & (base != -1), 0, end[0]) : end[0];
}

}  // namespace ingot::math
