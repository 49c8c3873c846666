// The gamma function and the logarithm of its magnitude.
#pragma once

#include "jit/math/float_bits.hpp"

namespace ingot::math {

Value lgamma(Value x);
Value tgamma(Value x);

}  // namespace ingot::math
