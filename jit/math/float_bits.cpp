#include "jit/math/float_bits.hpp"

#include <cmath>

namespace ingot::math {

Value quiet_nan(Value model) {
  return model.builder->bits(model.type(),
                             model.type() == Type::f32 ? 0x7FC00000 : 0x7FF8000000000000);
}

Value copy_sign(Value magnitude, Value sign) {
  const Value unsigned_bits = to_bits(abs(magnitude));
  return bitcast(unsigned_bits | (to_bits(sign) & sign_mask(sign.type())), magnitude.type());
}

Value minimum(Value a, Value b) {
  // The two orders differ only for zeros and NaNs, and there the union of their bits is right.
  const Value one_way = to_bits(min(a, b));
  return bitcast(one_way | to_bits(min(b, a)), a.type());
}

Value maximum(Value a, Value b) {
  const Value negated = -a;
  return -minimum(negated, -b);
}

Value exponent_of(Value x) {
  const Format format = format_of(x.type());
  return shr_u(to_bits(abs(x)), format.fraction_bits) - format.max_exponent;
}

Value power_of_two(Value n) {
  const Type type = n.type() == Type::i32 ? Type::f32 : Type::f64;
  const Format format = format_of(type);
  return bitcast((n + format.max_exponent) << format.fraction_bits, type);
}

Decomposed frexp(Value x) {
  const Format format = format_of(x.type());
  const int lift = format.fraction_bits + 1;
  const Value subnormal = abs(x) < std::ldexp(1.0, format.min_exponent());
  const Value normal = select(subnormal, x * std::ldexp(1.0, lift), x);
  const Value field = exponent_of(normal) + 1;
  const Value mantissa = bitcast(to_bits(normal) - (field << format.fraction_bits), x.type());
  const Value exponent = select(subnormal, field - lift, field);
  const Value nonzero = x != 0;
  const Value ordinary = nonzero & is_finite(x);
  return {select(ordinary, mantissa, x), select(ordinary, exponent, 0)};
}

Value ldexp(Value x, Value n) {
  const Format format = format_of(x.type());
  const auto [mantissa, exponent] = frexp(x);
  // Past these bounds the result is 0 or infinite anyway. Within them the first product is exact.
  const int reach = 4 * format.max_exponent;
  const Value total = max(min(exponent + max(min(n, reach), -reach), format.max_exponent + 2),
                          format.min_exponent() - format.fraction_bits - 2);
  const Value half = total >> 1;
  const Value exact = mantissa * power_of_two(half);
  return exact * power_of_two(total - half);
}

}  // namespace ingot::math
