// The modulus of a complex number, and the functions that are made of it.
#pragma once

#include "jit/math/complex/number.hpp"

namespace ingot::math {

Value abs(Complex z);
Complex sign(Complex z);
Complex sqrt(Complex z);

}  // namespace ingot::math
