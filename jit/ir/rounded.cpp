// A Newton step brings an estimate to one of the two numbers around the true value, and a residual
// whose sign is exact then chooses between those. So no result depends on the estimate's last bits.
#include "jit/ir/rounded.hpp"

#include <limits>

#include "jit/ir/arithmetic.hpp"

namespace ingot::ir {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr int fraction_bits = 23;
constexpr int hidden_bit = 1 << fraction_bits;
constexpr int bias = 127;
// Between these, quotients and residuals are normal numbers.
constexpr double least_moderate = 0x1p-62;
constexpr double most_moderate = 0x1p62;

Value as_f32(Value bits) { return bitcast(bits, Type::f32); }
Value sign_of(Value a) { return to_bits(a) & sign_mask(Type::f32); }
// -1 or 1, by the top bit.
Value direction(Value bits) { return bits >> 31 | 1; }
Value is_finite_nonzero(Value a) { return (abs(a) > 0) & (abs(a) < infinity); }

// For a moderate divisor, and a dividend that is moderate or zero.
Value moderate_quotient(Value a, Value b, const Estimates& estimates) {
  const Value inverse = estimates.reciprocal(b);
  const Value rough = a * inverse;
  const Value near = fma(fma(-b, rough, a), inverse, rough);
  // The residuals of both neighbours are exact, and no quotient lies halfway between them.
  const Value residual = fma(-b, near, a);
  const Value other = as_f32(to_bits(near) + direction(to_bits(residual) ^ to_bits(a)));
  const Value nearest = select(abs(fma(-b, other, a)) < abs(residual), other, near);
  return select(a == 0, rough, nearest);
}

struct Parts {
  Value significand;  // in [1, 2), whatever the number
  Value exponent;     // biased
};

Parts parts_of(Value a) {
  const Value magnitude = to_bits(abs(a));
  // A subnormal's bits count units of 2^-149, and converting them normalises it.
  const Value is_subnormal = magnitude < hidden_bit;
  const Value bits = select(is_subnormal, to_bits(convert(magnitude, Type::f32)), magnitude);
  const Value field = bits >> fraction_bits;
  return {as_f32((bits & (hidden_bit - 1)) | bias << fraction_bits),
          select(is_subnormal, field - 149, field)};
}

// The bits of |a / b|, for finite operands other than zero.
Value quotient_magnitude(Value a, Value b, const Estimates& estimates) {
  const Parts top = parts_of(a);
  const Parts bottom = parts_of(b);
  const Value ratio = moderate_quotient(top.significand, bottom.significand, estimates);
  const Value field = (to_bits(ratio) >> fraction_bits) + top.exponent - bottom.exponent;
  const Value fraction = to_bits(ratio) & (hidden_bit - 1);

  // A subnormal is rounded again. One more bit says on which side of `ratio` the quotient lies, so
  // that only a true tie goes to even.
  const Value residual = fma(-bottom.significand, ratio, top.significand);
  const Value side = select(residual == 0, 0, direction(to_bits(residual)));
  const Value digits = ((fraction | hidden_bit) << 1) + side;
  const Value dropped = min(max(2 - field, 2), 27);
  const Value subnormal = (digits + (1 << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
  return select(field > 2 * bias, to_bits(constant(a, infinity)),
                select(field > 0, field << fraction_bits | fraction, subnormal));
}

Value any_quotient(Value a, Value b, const Estimates& estimates) {
  const Value ordinary = as_f32(quotient_magnitude(a, b, estimates) | (sign_of(a) ^ sign_of(b)));
  // With a zero, an infinity or a NaN, a product does as well: the divisor's zeros and infinities
  // change places, and otherwise only its sign counts.
  const Value swaps = (b == 0) | (abs(b) == infinity);
  const Value factor = select(swaps, as_f32(to_bits(b) ^ to_bits(constant(b, infinity))), b);
  return select(is_finite_nonzero(a) & is_finite_nonzero(b), ordinary, a * factor);
}

}  // namespace

Value rounded_quotient(Value a, Value b, const Estimates& estimates) {
  const auto is_moderate = [](Value x) {
    return (abs(x) >= least_moderate) & (abs(x) <= most_moderate);
  };
  const Value is_usual = (is_moderate(a) | (a == 0)) & is_moderate(b);
  return a.builder->when(!is_usual, moderate_quotient(a, b, estimates),
                         [&] { return any_quotient(a, b, estimates); });
}

Value rounded_root(Value a, const Estimates& estimates) {
  const Value is_small = a < least_moderate;
  const Value square = select(is_small, a * 0x1p100, a);
  const Value rough = estimates.root(square);
  const Value near = fma(fma(-rough, rough, square), estimates.reciprocal(rough) * 0.5, rough);
  const Value below = to_bits(near) + (to_bits(fma(-near, near, square)) >> 31);
  // The root is past the midpoint of two neighbours exactly when the square exceeds their product.
  const Value is_past = fma(-as_f32(below), as_f32(below + 1), square) > 0;
  const Value root = as_f32(select(is_past, below + 1, below));
  const Value special = select(a < 0, std::numeric_limits<double>::quiet_NaN(), a + a);
  return select((a > 0) & (a < infinity), select(is_small, root * 0x1p-50, root), special);
}

Value rounded_conversion(Value a) {
  // Past 2^53, one bit stands for the eleven that an f64 might lose.
  constexpr std::int64_t low = 0x7FF;
  const Value shortened = (a | ((a & low) + low)) & ~low;
  return convert(select((a >> 53) == (a >> 63), a, shortened), Type::f32);
}

}  // namespace ingot::ir
