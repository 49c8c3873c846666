// Complex powers.
#pragma once

#include "jit/math/complex/number.hpp"

namespace ingot::math {

Complex pow(Complex z, Complex w);

}  // namespace ingot::math
