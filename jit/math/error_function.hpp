// The error function, its complement and its inverse.
#pragma once

#include "jit/math/float_bits.hpp"

namespace ingot::math {

Value erf(Value x);
Value erfc(Value x);
Value erfinv(Value x);

}  // namespace ingot::math
