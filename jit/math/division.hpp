// Quotients and remainders, defined for every pair of operands.
#pragma once

#include "jit/math/float_bits.hpp"

namespace ingot::math {

struct Division {
  Value quotient;
  Value remainder;
};

/// Integer division toward zero. A zero divisor gives (0, 0), and MIN by -1 gives (MIN, 0).
Division divide_truncating(Value a, Value b, bool is_unsigned);

/// Division toward minus infinity, of integers or reals: the remainder has the divisor's sign.
Division divide_flooring(Value a, Value b, DType dtype);

/// The high 64 bits of an unsigned product, which with a reciprocal stands in for a division.
Value high_product(Value a, Value b);

/// The exact remainder of reals that has the dividend's sign.
Value fmod(Value a, Value b);

}  // namespace ingot::math
