#include "jit/math/angle.hpp"

#include <cmath>
#include <numbers>

#include "jit/math/coefficients.hpp"

namespace ingot::math {
namespace {

/// Cody and Waite's reduction, by three parts of pi / 2.
ReducedAngle reduce_moderate(Value angle) {
  const auto negated_part = [&](std::size_t i) {
    return constant(angle, -part(angle, coefficients::half_pi, i));
  };
  const Value shifted = fma(angle, 2 / std::numbers::pi, rounding_shift(angle));
  const Value k = shifted - rounding_shift(angle);
  const Value first = fma(k, negated_part(0), angle);
  const Pair second = two_product(k, negated_part(1));
  // Exact even where `first` is the smaller, since it is a multiple of the other's ulp.
  const Pair sum = fast_two_sum(first, second.hi);
  return {to_bits(shifted), {sum.hi, sum.lo + fma(k, negated_part(2), second.lo)}};
}

ReducedAngle reduce_moderate(Pair angle) {
  const auto [quadrant, rest] = reduce_moderate(angle.hi);
  return {quadrant, normalized(rest + angle.lo)};
}

double huge_angle(Value model) { return by_type(model, 1e5, 1e12); }

/// The bits of the number of quadrants in a unit of angle.
using Unit = std::span<const std::uint64_t>;

/// Multi-word fractions: `count` limbs, each of `bits` bits so that a real holds it exactly.
struct Limbs {
  int bits;
  int count;

  std::int64_t mask() const { return (std::int64_t{1} << bits) - 1; }
};

/// The limb that starts at the i32 `position`.
Value limb_of(Unit unit, Value position, Limbs limbs) {
  const Value word = position.builder->lookup_bits(Type::i64, unit, position >> 5);
  return shr_u(word << convert(position & 31, Type::i64), 64 - limbs.bits);
}

/// The fractional part of the angle's turns in i64 limbs, least significant first.
Values fraction_of_turn(Value angle, Unit unit, Limbs limbs) {
  const int fraction_bits = format_of(angle.type()).fraction_bits;
  const std::int64_t leading_bit = std::int64_t{1} << fraction_bits;
  const Value mantissa = (convert(to_bits(angle), Type::i64) & (leading_bit - 1)) | leading_bit;
  // Earlier bits only add whole turns. The table starts with 32 zeros, and 2 more divide by four.
  const Value start = max(convert(exponent_of(angle), Type::i32) + (30 - fraction_bits), 0);
  Values product;
  Value carry = angle.builder->index(0);
  for (int i = limbs.count - 1; i >= 0; --i) {
    const Value factor = limb_of(unit, start + i * limbs.bits, limbs);
    const Value column = mul_wide(mantissa & limbs.mask(), factor) + carry;
    product.push_back(column & limbs.mask());
    carry = shr_u(column, limbs.bits);
    if (fraction_bits >= limbs.bits) carry = carry + mul_wide(shr_u(mantissa, limbs.bits), factor);
  }
  return product;
}

/// Payne and Hanek's reduction. The limbs cover the mantissa, the 30 or 62 bits that the angle
/// nearest a multiple of pi / 2 cancels, and the result.
ReducedAngle reduce_huge(Value angle, Unit unit) {
  const Limbs limbs = by_type(angle, Limbs{24, 4}, Limbs{30, 6});
  const Values turn = fraction_of_turn(angle, unit, limbs);
  const int quadrant_shift = limbs.bits - 2;
  const Value quadrant = shr_u(turn.back() + (1 << (quadrant_shift - 1)), quadrant_shift);
  const auto in_quadrants = [&](Value limb, int place) {
    return convert(convert(limb, Type::i32), angle.type()) *
           std::ldexp(1.0, 2 - limbs.bits * place);
  };
  // The low part starts as 0, or as NaN for an infinite angle.
  Pair rest{in_quadrants(turn.back() - (quadrant << quadrant_shift), 1), angle * 0};
  for (int place = 2; place <= limbs.count; ++place) {
    rest = rest + in_quadrants(turn[static_cast<std::size_t>(limbs.count - place)], place);
  }
  return {convert(quadrant, bits_type(angle.type())),
          renormalized(rest * constant_pair(angle, coefficients::half_pi))};
}

ReducedAngle unless_above(double limit, const ReducedAngle& moderate, Value angle, Unit unit) {
  const auto flattened = [](const ReducedAngle& reduced) {
    return Values{reduced.quadrant, reduced.rest.hi, reduced.rest.lo};
  };
  const Values parts = angle.builder->when(angle > limit, flattened(moderate),
                                           [&] { return flattened(reduce_huge(angle, unit)); });
  return {parts[0], {parts[1], parts[2]}};
}

}  // namespace

ReducedAngle reduce_angle(Value angle) {
  return unless_above(huge_angle(angle), reduce_moderate(angle), angle,
                      coefficients::two_over_pi_bits);
}

ReducedAngle reduce_angle(Pair angle) {
  return unless_above(huge_angle(angle.hi), reduce_moderate(angle), angle.hi,
                      coefficients::two_over_pi_bits);
}

ReducedAngle reduce_times_ln2(Value x) {
  // The low part of a larger product could carry the rest beyond its bound.
  return unless_above(huge_angle(x) / 8, reduce_moderate(constant_pair(x, coefficients::ln2) * x),
                      x, coefficients::ln4_over_pi_bits);
}

}  // namespace ingot::math
