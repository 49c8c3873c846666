// Complex powers.
#pragma once

#include "jit/math/complex/number.hpp"

namespace ingot::math {

/// The powers 2, -1 and 1/2 have the bits of `z * z`, `reciprocal` and `sqrt`.
Complex pow(Complex z, Complex w);

}  // namespace ingot::math
