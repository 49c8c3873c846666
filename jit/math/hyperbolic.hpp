// The hyperbolic functions and their inverses.
#pragma once

#include "jit/math/float_bits.hpp"

namespace ingot::math {

Value sinh(Value x);
Value cosh(Value x);
Value tanh(Value x);

Value asinh(Value x);
Value acosh(Value x);
Value atanh(Value x);

}  // namespace ingot::math
