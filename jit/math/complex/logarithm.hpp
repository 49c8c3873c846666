// Complex logarithms.
#pragma once

#include "jit/math/complex/number.hpp"
#include "jit/math/double_word.hpp"

namespace ingot::math {

Complex log(Complex z);
Complex log2(Complex z);
Complex log10(Complex z);
Complex log1p(Complex z);

/// log|z| with two more bits, not normalised. Where it is not finite, `hi` is that value.
Pair log_modulus(Complex z);

}  // namespace ingot::math
