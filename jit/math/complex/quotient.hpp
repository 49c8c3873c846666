// Complex division.
#pragma once

#include "jit/math/complex/number.hpp"

namespace ingot::math {

/// Each part is accurate by itself, over the whole range. Infinities follow C99 Annex G.
Complex operator/(Complex z, Complex w);
/// Correctly rounded in each part. Zeros have the signs that NumPy gives them.
Complex operator/(Complex z, Value x);
/// 1 / z.
Complex reciprocal(Complex z);

}  // namespace ingot::math
