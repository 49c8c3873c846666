#include "jit/math/division.hpp"

#include <cmath>

namespace ingot::math {
namespace {

// r mod d for r >= 0 and a quotient a few bits shorter than the fraction. The rounded quotient is
// the true one or one more, and either way the FMA is exact.
Value reduce_once(Value r, Value d) {
  const Value rest = fma(-trunc(r / d), d, r);
  return select(r < d, r, select(rest < 0, rest + d, rest));
}

// Whether a remainder toward zero must cross over to the divisor's side.
Value crosses(Value remainder, Value b) {
  const Value nonzero = remainder != 0;
  const Value negative = remainder < 0;
  return nonzero & (negative ^ (b < 0));
}

// As NumPy does it, so that quotient * b + remainder is as near to a as it can be.
Division divide_reals(Value a, Value b) {
  const Value exact = fmod(a, b);
  const Value crossing = crosses(exact, b);
  const Value near = (a - exact) / b;
  const Value stepped = select(crossing, near - 1, near);
  const Value whole = floor(stepped);
  const Value rounded = select(stepped - whole > 0.5, whole + 1, whole);
  const Value zero = constant(a, 0);
  const Value quotient = select(stepped == 0, copy_sign(zero, a / b), rounded);
  const Value remainder = select(crossing, exact + b, exact);
  return {select(b == 0, a / b, quotient), select(exact == 0, copy_sign(zero, b), remainder)};
}

// a / b + 1 / 2|b| lies at least 1 / 2|b| from every whole number. For operands of 16 bits, that is
// far more than f32 rounds it by.
Division divide_short(Value a, Value b, bool is_unsigned) {
  const Value by_zero = b == 0;
  const Value reciprocal = select(by_zero, 0, 1 / convert(select(by_zero, 1, b), Type::f32));
  const Value beyond = fma(convert(a, Type::f32), reciprocal, abs(reciprocal) * 0.5);
  const Value quotient = convert(is_unsigned ? beyond : floor(beyond), Type::i32);
  return {quotient, select(by_zero, 0, a - quotient * b)};
}

// a / d for a <= 2^15 and 0 < d <= 2^15, in steps that 16-bit lanes can take. The factor is just
// below 2^(16 + log) / d, so (a + 1) times it falls short of (a + 1) / d by at most 1 / d.
Value short_quotient(Value a, Value d) {
  const Value log = exponent_of(convert(d, Type::f32));
  const Value factor = div_u((0x10000 << log) - 1, d) & 0xFFFF;
  return shr_u(shr_u(((a + 1) & 0xFFFF) * factor, 16), log);
}

}  // namespace

Division divide_truncating(Value a, Value b, bool is_unsigned) {
  const Value by_zero = b == 0;
  const Value negates = is_unsigned ? a.builder->mask(false) : b == -1;
  const Value divisor = select(by_zero | negates, 1, b);
  const Value quotient = is_unsigned ? div_u(a, divisor) : a / divisor;
  const Value signed_quotient = select(negates, -quotient, quotient);
  return {select(by_zero, 0, signed_quotient), a - quotient * divisor};
}

Division divide_flooring(Value a, Value b, DType dtype) {
  if (is_real(a.type())) return divide_reals(a, b);
  const bool is_short = size_of(dtype) <= 2;
  const bool is_unsigned = is_unsigned_integer(dtype);
  if (is_short && (dtype == u16 || b.builder->at(b).rate != ir::Rate::call))
    return divide_short(a, b, is_unsigned);
  if (is_unsigned && !is_short) return divide_truncating(a, b, true);
  // With the divisor made positive, a negative dividend n gives ~(~n / b). That takes few steps
  // besides the division, and those on the divisor alone are hoisted if it is uniform.
  const Value zero = constant(a, 0);
  const Value sign = is_unsigned ? zero : select(b < 0, -1, zero);
  const Value by_zero = b == 0;
  const Value divisor = select(by_zero, 1, b);
  const Value flip = is_unsigned ? zero : select((a ^ sign) < sign, -1, zero);
  const Value dividend = ((a ^ sign) - sign) ^ flip;
  const Value magnitude = (divisor ^ sign) - sign;
  const Value quotient =
      (is_short ? short_quotient(dividend, magnitude) : div_u(dividend, magnitude)) ^ flip;
  return {quotient & select(by_zero, 0, constant(b, -1)), a - quotient * divisor};
}

Value fmod(Value a, Value b) {
  const Format format = format_of(a.type());
  const int quotient_bits = format.fraction_bits - 2;
  const int rounds = (2 * format.max_exponent + format.fraction_bits) / quotient_bits + 2;
  ir::Builder& builder = *a.builder;
  const Value divisor = abs(b);
  const Value within_reach = divisor * std::ldexp(1.0, quotient_bits);
  const Value ordinary = divisor > 0;
  const Value reducible = ordinary & is_finite(a);
  const auto too_large = [&](const Values& r) { return reducible & (r[0] >= within_reach); };
  // Each round takes off a multiple of the divisor that is scaled up to just below the rest.
  const auto shrink = [&](const Values& r) {
    const Value mantissa = frexp(divisor).mantissa;
    return Values{reduce_once(r[0], ldexp(mantissa, frexp(r[0]).exponent - quotient_bits))};
  };
  const Value near = builder.when(too_large({abs(a)}), abs(a), [&] {
    return builder.repeat_while(rounds, {abs(a)}, too_large, shrink)[0];
  });
  return copy_sign(reduce_once(near, divisor), a);
}

Value high_product(Value a, Value b) {
  const Value a_high = shr_u(a, 32);
  const Value b_high = shr_u(b, 32);
  const Value lowest = shr_u(mul_wide(a, b), 32);
  const Value middle = mul_wide(a_high, b) + lowest;
  const Value carried = middle & 0xFFFFFFFF;
  const Value carry = shr_u(mul_wide(a, b_high) + carried, 32);
  const Value highest = mul_wide(a_high, b_high);
  return highest + shr_u(middle, 32) + carry;
}

}  // namespace ingot::math
