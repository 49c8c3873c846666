// Powers and roots.
#pragma once

#include "jit/math/float_bits.hpp"

namespace ingot::math {

Value pow(Value x, Value y);
Value cbrt(Value x);
Value rsqrt(Value x);
Value hypot(Value x, Value y);

/// base^exponent modulo the width. A negative exponent gives the truncated value, and 0 for base 0.
Value integer_pow(Value base, Value exponent, bool is_signed);

}  // namespace ingot::math
