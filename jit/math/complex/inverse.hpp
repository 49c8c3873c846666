// The inverse circular and hyperbolic functions of a complex number.
#pragma once

#include "jit/math/complex/number.hpp"

namespace ingot::math {

Complex asin(Complex z);
Complex acos(Complex z);
Complex atan(Complex z);

Complex asinh(Complex z);
Complex acosh(Complex z);
Complex atanh(Complex z);

}  // namespace ingot::math
