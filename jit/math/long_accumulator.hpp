// Exact sums of floating-point values, as fixed-point integers that span the whole format.
//
// A value is cut into signed 24-bit digits, each of which is added to an i64 limb without carrying.
// Integer addition commutes, so any order of the terms leaves the same limbs. An accumulator is two
// limbs that count +inf and -inf (a NaN counts as both), then a range of the format's digits.
#pragma once

#include <functional>

#include "jit/math/formats.hpp"

namespace ingot::math {

inline constexpr int digit_bits = 24;
/// The limbs before the digits.
inline constexpr int counters = 2;

/// A limb takes this many digits and still has room for a carry.
inline constexpr dim_t max_exact_terms = dim_t{1} << 38;

/// How many consecutive limbs one value adds to.
constexpr int digit_count(DType dtype) { return dtype == f64 ? 4 : 2; }

/// The part of the fixed-point range that an accumulator holds.
struct DigitRange {
  /// The place of its lowest digit, counted from that of the least f32 or f64 subnormal.
  dim_t lowest = 0;
  /// Its size, the two counters included.
  dim_t limbs = 0;
};

/// The range for values whose finite magnitudes, other than 0, lie in [smallest, largest].
DigitRange digit_range(DType dtype, double smallest, double largest);
/// The range for every value of the type, or of f32 for the types that are computed in it.
DigitRange digit_range(DType dtype);
/// That range's lowest digit counts units of two to this power.
int unit_exponent(DType dtype);

/// The i64 number of the first limb that x adds to, given the range's `lowest` as an i64.
Value first_limb(Value x, Value lowest);
/// The i64 amount that x adds to the limb `index` places after its first.
Value digit(Value x, int index);
/// The pairs (limb, amount) that add x to number `slot` of a row of full-range accumulators.
Values limb_amounts(Value slot, Value x);

/// The accumulated sum of `dtype` values, rounded to nearest even. `limb` reads a limb by its
/// number; `lowest` and `limbs` are the range's, and uniform. A sum of zero is +0.
Value round_accumulator(DType dtype, const std::function<Value(Value)>& limb, Value lowest,
                        Value limbs);

}  // namespace ingot::math
