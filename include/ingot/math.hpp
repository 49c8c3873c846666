// Elementary and special functions, element by element.
//
// Each gives the same bits on every executor and device, within the stated error of the exact
// value over its whole range. Special values follow C99 Annex F, so an argument outside the domain
// gives NaN. Integers and booleans become f64; f16 and bf16 are computed in f32 and then rounded.
//
// The exponentials, logarithms, `pow`, and the circular and hyperbolic functions with their
// inverses also take complex numbers, but for `atan2` and `logaddexp`. Special values and cuts then
// follow the array API standard, and errors are within 4 ulp of the result's modulus.
#pragma once

#include "ingot/array.hpp"

namespace ingot {

/// e^a, 2^a and e^a - 1, within 1 ulp.
[[nodiscard]] INGOT_API Array exp(const Array& a);
[[nodiscard]] INGOT_API Array exp2(const Array& a);
[[nodiscard]] INGOT_API Array expm1(const Array& a);

/// Logarithms to the bases e, 2 and 10, and log(1 + a), within 1 ulp.
[[nodiscard]] INGOT_API Array log(const Array& a);
[[nodiscard]] INGOT_API Array log2(const Array& a);
[[nodiscard]] INGOT_API Array log10(const Array& a);
[[nodiscard]] INGOT_API Array log1p(const Array& a);

/// a^b within 1 ulp. Integers stay integers and wrap. With them a negative C++ number as `b` throws
/// UsageError, and a negative element gives the truncated value: 0 unless `a` is 1 or -1.
/// A complex power is within 4 + 3 |b| (1 + |log a|) ulp of its modulus.
[[nodiscard]] INGOT_API Array pow(const Operand& a, const Operand& b);
/// The real cube root, within 1 ulp.
[[nodiscard]] INGOT_API Array cbrt(const Array& a);
/// 1 / sqrt(a), within 1.5 ulp.
[[nodiscard]] INGOT_API Array rsqrt(const Array& a);
/// sqrt(a^2 + b^2) within 1 ulp, without overflow or underflow on the way.
[[nodiscard]] INGOT_API Array hypot(const Operand& a, const Operand& b);

/// Of an angle in radians, within 1 ulp however large it is.
[[nodiscard]] INGOT_API Array sin(const Array& a);
[[nodiscard]] INGOT_API Array cos(const Array& a);
[[nodiscard]] INGOT_API Array tan(const Array& a);

/// Angles in radians, within 1.5 ulp.
[[nodiscard]] INGOT_API Array asin(const Array& a);
[[nodiscard]] INGOT_API Array acos(const Array& a);
[[nodiscard]] INGOT_API Array atan(const Array& a);
/// The angle of the point (x, y), in [-pi, pi], within 1.5 ulp.
[[nodiscard]] INGOT_API Array atan2(const Operand& y, const Operand& x);

/// The hyperbolic functions and their inverses, within 1.5 ulp.
[[nodiscard]] INGOT_API Array sinh(const Array& a);
[[nodiscard]] INGOT_API Array cosh(const Array& a);
[[nodiscard]] INGOT_API Array tanh(const Array& a);
[[nodiscard]] INGOT_API Array asinh(const Array& a);
[[nodiscard]] INGOT_API Array acosh(const Array& a);
[[nodiscard]] INGOT_API Array atanh(const Array& a);

/// The error function, within 1.5 ulp.
[[nodiscard]] INGOT_API Array erf(const Array& a);
/// 1 - erf(a), and the inverse of erf, within 3 ulp.
[[nodiscard]] INGOT_API Array erfc(const Array& a);
[[nodiscard]] INGOT_API Array erfinv(const Array& a);

/// log|gamma(a)|: within 3 ulp for positive `a`, else within 8 ulp of the result or of 1, whichever
/// is larger.
[[nodiscard]] INGOT_API Array lgamma(const Array& a);
/// The gamma function, within 8 ulp.
[[nodiscard]] INGOT_API Array tgamma(const Array& a);

/// 1 / (1 + e^-a), within 3 ulp.
[[nodiscard]] INGOT_API Array sigmoid(const Array& a);
/// log(e^a + e^b) without overflow, within 8 ulp of the result or of 1, whichever is larger.
[[nodiscard]] INGOT_API Array logaddexp(const Operand& a, const Operand& b);

}  // namespace ingot
