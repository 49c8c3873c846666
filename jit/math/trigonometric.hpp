// The circular functions and their inverses, in radians.
#pragma once

#include "jit/math/float_bits.hpp"

namespace ingot::math {

Value sin(Value x);
Value cos(Value x);
Value tan(Value x);

Value asin(Value x);
Value acos(Value x);
Value atan(Value x);
Value atan2(Value y, Value x);

}  // namespace ingot::math
