#include "jit/math/long_accumulator.hpp"

#include <algorithm>
#include <cmath>

namespace ingot::math {
namespace {

constexpr dim_t digit_mask = (dim_t{1} << digit_bits) - 1;
// What is carried out of the last limb fills at most this many more digits.
constexpr int carried_digits = 2;
constexpr int significand_bits = 62;

int least_exponent(Format format) { return format.min_exponent() - format.fraction_bits; }

// The place of the digit that holds the last bit of a value with this exponent.
dim_t place_of(DType dtype, int exponent) {
  return std::max(exponent - format_of(compute_type(dtype)).min_exponent(), 0) / digit_bits;
}

DigitRange range_between(DType dtype, int least, int greatest) {
  const dim_t lowest = place_of(dtype, least);
  return {lowest, counters + place_of(dtype, greatest) - lowest + digit_count(dtype)};
}

// |x| = significand << (place * digit_bits + shift) units. All are integers as wide as x.
struct Aligned {
  Value significand;
  Value place;
  Value shift;
};

Aligned align(Value x) {
  const int fraction_bits = format_of(x.type()).fraction_bits;
  const Value magnitude = to_bits(abs(x));
  const Value field = convert(shr_u(magnitude, fraction_bits), Type::i32);
  const Value scale = max(field - 1, 0);
  const Value place = shr_u(scale * 2731, 16);  // scale / 24 for every scale below 2^11
  const Type wide = magnitude.type();
  // What remains of the exponent field is the implicit bit.
  const Value significand = magnitude - (convert(scale, wide) << fraction_bits);
  return {significand, place, convert(scale - place * digit_bits, wide)};
}

// x / 2^shift with a last bit that is set if anything was lost.
Value shift_to_odd(Value x, ir::Term shift) {
  const Value kept = x >> shift;
  const Value restored = kept << shift;
  return kept | from_mask(restored != x, x.type());
}

using Limb = std::function<Value(Value)>;

// The limbs from `first` up to `end` hold all digits that are not zero. Data seldom fills more than
// a few, and this pass is much cheaper than those that it shortens.
struct Occupied {
  Value first;
  Value end;
};

Occupied occupied(const Limb& limb, Value limbs) {
  ir::Builder& b = *limbs.builder;
  const Values state = b.repeat(limbs - counters, {b.index(counters), b.index(counters)},
                                [&](Value step, const Values& s) -> Values {
                                  const Value next = step + (counters + 1);
                                  const Value end = select(limb(step + counters) != 0, next, s[1]);
                                  return {select(end == counters, next, s[0]), end};
                                });
  return {state[0], state[1]};
}

Value is_negative(const Limb& limb, Occupied used, dim_t most_limbs) {
  const Value limbs = used.end;
  ir::Builder& b = *limbs.builder;
  const Values state = b.repeat_while(
      most_limbs, {used.first, b.index(0)}, [&](const Values& s) { return s[0] < limbs; },
      [&](const Values& s) -> Values {
        const Value total = s[1] + limb(min(s[0], limbs - 1));
        return {s[0] + 1, total >> digit_bits};
      });
  return state[1] < 0;
}

// The magnitude's four leading digits as two pairs, rounded to odd, and the limb of the first.
struct Leading {
  Value upper;
  Value lower;
  Value top;
};

Leading leading_digits(const Limb& limb, Occupied used, dim_t most_limbs, Value negative) {
  const Value limbs = used.end;
  enum : std::uint8_t { number, carry, upper, lower, top_upper, top_lower, top_number };
  ir::Builder& b = *limbs.builder;
  Values state(top_number + 1, b.index(0));
  state[number] = used.first;
  state = b.repeat_while(
      most_limbs + carried_digits, state,
      [&](const Values& s) { return s[number] < limbs + carried_digits; },
      [&](const Values& s) -> Values {
        const Value stored = limb(min(s[number], limbs - 1));
        const Value term = select(s[number] < limbs, stored, 0);
        const Value total = s[carry] + select(negative, -term, term);
        const Value newest = total & digit_mask;
        const Value new_upper = (newest << digit_bits) | (s[upper] >> digit_bits);
        const Value new_lower =
            ((s[upper] & digit_mask) << digit_bits) | shift_to_odd(s[lower], digit_bits);
        const Value leads = newest != 0;
        return {s[number] + 1,
                total >> digit_bits,
                new_upper,
                new_lower,
                select(leads, new_upper, s[top_upper]),
                select(leads, new_lower, s[top_lower]),
                select(leads, s[number], s[top_number])};
      });
  return {state[top_upper], state[top_lower], state[top_number]};
}

// Every term is a multiple of the type's least subnormal, so a subnormal sum is exact, and scaling
// the rounded significand rounds nothing again.
Value round_magnitude(DType dtype, const Leading& digits, Value lowest) {
  const Type type = compute_type(dtype);
  const Value first = max(convert(digits.upper >> digit_bits, Type::i32), 1);
  const Value length = convert(exponent_of(convert(first, Type::f32)), Type::i64) + 1;
  const Value surplus = length + (3 * digit_bits - significand_bits);
  const Value high = digits.upper << (2 * digit_bits - surplus);
  Value significand = high | shift_to_odd(digits.lower, surplus);
  const Value last_place = lowest + digits.top - (counters + 3);
  Value exponent = last_place * digit_bits + surplus + least_exponent(format_of(type));
  if (is_half(dtype)) {
    // Rounded to odd, the step through f32 does not disturb the final rounding.
    const int excess = significand_bits - (format_of(type).fraction_bits + 1);
    significand = shift_to_odd(significand, excess);
    exponent = exponent + excess;
  }
  const Value rounded = convert(significand, type);
  return narrow(dtype, ldexp(rounded, convert(exponent, bits_type(type))));
}

}  // namespace

DigitRange digit_range(DType dtype, double smallest, double largest) {
  return range_between(dtype, std::ilogb(smallest), std::ilogb(largest));
}

DigitRange digit_range(DType dtype) {
  const Format format = format_of(compute_type(dtype));
  return range_between(dtype, least_exponent(format), format.max_exponent);
}

int unit_exponent(DType dtype) { return least_exponent(format_of(compute_type(dtype))); }

Value first_limb(Value x, Value lowest) {
  const Value place = align(x).place;
  // Only zeros lie below the range.
  const Value number = max(place - convert(lowest, Type::i32), 0) + counters;
  return convert(select(is_finite(x), number, 0), Type::i64);
}

Value digit(Value x, int index) {
  const Aligned aligned = align(x);
  const Value upper = aligned.significand >> (digit_bits - aligned.shift);
  const Value moved =
      index == 0 ? aligned.significand << aligned.shift : upper >> ((index - 1) * digit_bits);
  const Value magnitude = moved & digit_mask;
  const Value amount = select(x < 0, -magnitude, magnitude);
  const Value counted = index < counters ? from_mask(!(index == 0 ? x < 0 : x > 0), amount.type())
                                         : constant(amount, 0);
  return convert(select(is_finite(x), amount, counted), Type::i64);
}

Values limb_amounts(Value slot, Value x) {
  const DType dtype = x.type() == Type::f64 ? f64 : f32;
  const DigitRange range = digit_range(dtype);
  const Value first = slot * range.limbs + first_limb(x, constant(slot, range.lowest));
  Values pairs;
  for (int i = 0; i < digit_count(dtype); ++i) pairs.insert(pairs.end(), {first + i, digit(x, i)});
  return pairs;
}

Value round_accumulator(DType dtype, const Limb& limb, Value lowest, Value limbs) {
  const dim_t most_limbs = digit_range(dtype).limbs;
  const Occupied used = occupied(limb, limbs);
  const Value negative = is_negative(limb, used, most_limbs);
  const Value magnitude =
      round_magnitude(dtype, leading_digits(limb, used, most_limbs, negative), lowest);
  const Value finite = select(negative, -magnitude, magnitude);
  const Value above = limb(constant(limbs, 0)) != 0;
  const Value below = limb(constant(limbs, 1)) != 0;
  const Value if_above = select(below, quiet_nan(finite), infinity);
  return select(above, if_above, select(below, -infinity, finite));
}

}  // namespace ingot::math
