// Complex exponentials, and the hyperbolic and circular functions.
#pragma once

#include "jit/math/complex/number.hpp"
#include "jit/math/double_word.hpp"

namespace ingot::math {

Complex exp(Complex z);
Complex exp2(Complex z);
Complex expm1(Complex z);
/// Of a number whose parts are normalised pairs. The `lo` of a part that is not finite is ignored.
Complex exp(Pair re, Pair im);

Complex sinh(Complex z);
Complex cosh(Complex z);
Complex tanh(Complex z);

Complex sin(Complex z);
Complex cos(Complex z);
Complex tan(Complex z);

}  // namespace ingot::math
