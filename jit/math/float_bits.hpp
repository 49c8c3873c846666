// Exact functions of a real value's sign, exponent and class, for f32 and f64.
#pragma once

#include <limits>

#include "jit/ir/arithmetic.hpp"

namespace ingot::math {

using ir::Type;
using ir::Value;
using ir::Values;

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// The layout of a binary floating-point type.
struct Format {
  int fraction_bits;
  int max_exponent;  // also the bias

  constexpr int min_exponent() const { return 1 - max_exponent; }
};

constexpr Format format_of(Type type) {
  return type == Type::f32 ? Format{23, 127} : Format{52, 1023};
}

inline Value is_nan(Value x) { return x != x; }
/// Of a real, or of either part of a pair.
inline Value has_nan(Value x) {
  if (!is_pair(x.type())) return is_nan(x);
  const Value first = is_nan(part(x, 0));
  return first | is_nan(part(x, 1));
}
inline Value is_inf(Value x) { return abs(x) == infinity; }
inline Value is_finite(Value x) { return abs(x) < infinity; }
inline Value sign_bit(Value x) { return to_bits(x) < 0; }

/// The positive quiet NaN without payload, in the type of `model`.
Value quiet_nan(Value model);
/// `x` of any type, with that NaN for any NaN.
inline Value canonical(Value x) {
  if (is_pair(x.type())) return ir::each_part([&](int i) { return canonical(part(x, i)); });
  return is_real(x.type()) ? select(is_nan(x), quiet_nan(x), x) : x;
}

Value copy_sign(Value magnitude, Value sign);

/// Both propagate NaN and put -0 below +0.
Value minimum(Value a, Value b);
Value maximum(Value a, Value b);

/// The exponent field less the bias, as an integer as wide as x: one below the least normal
/// exponent for zeros and subnormals, and one above the greatest for infinities and NaNs.
Value exponent_of(Value x);

/// 2^n for an integer n as wide as the result: normal exponents, or one lower for 0.
Value power_of_two(Value n);

/// x = mantissa * 2^exponent, the exponent as wide as x.
struct Decomposed {
  Value mantissa;
  Value exponent;
};

/// The mantissa's magnitude is in [0.5, 1). Zeros, infinities and NaNs give themselves and 0.
Decomposed frexp(Value x);

/// x * 2^n rounded once, for any integer n as wide as x.
Value ldexp(Value x, Value n);

}  // namespace ingot::math
