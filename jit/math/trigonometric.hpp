// The circular functions and their inverses, in radians.
#pragma once

#include "jit/math/angle.hpp"

namespace ingot::math {

Value sin(Value x);
Value cos(Value x);
Value tan(Value x);

Value asin(Value x);
Value acos(Value x);
Value atan(Value x);
Value atan2(Value y, Value x);

struct SineAndCosine {
  Pair sine;
  Pair cosine;
};

/// Of `magnitude` with the sign of `sign`, as normalised pairs with two more bits.
SineAndCosine sine_and_cosine(const ReducedAngle& magnitude, Value sign);

/// atan2(|y|, x) with one more bit. Not normalised.
Pair upper_angle(Value y, Value x);

}  // namespace ingot::math
