// The exact element-wise functions. Operands broadcast and promote as in NumPy 2.
// Complex quotients, roots, moduli and signs are within 4 ulp of the result's modulus instead.
#pragma once

#include "ingot/array.hpp"

namespace ingot {

/// Correctly rounded; integers wrap.
[[nodiscard]] INGOT_API Array add(const Operand& a, const Operand& b);
[[nodiscard]] INGOT_API Array subtract(const Operand& a, const Operand& b);
[[nodiscard]] INGOT_API Array multiply(const Operand& a, const Operand& b);
[[nodiscard]] INGOT_API Array square(const Array& a);
/// True division: integers give f64.
[[nodiscard]] INGOT_API Array divide(const Operand& a, const Operand& b);
/// 1 / a and the square root, correctly rounded. Integers give f64.
[[nodiscard]] INGOT_API Array reciprocal(const Array& a);
[[nodiscard]] INGOT_API Array sqrt(const Array& a);
/// a * b + c, rounded once. Each part of a complex result is two such steps.
[[nodiscard]] INGOT_API Array fma(const Operand& a, const Operand& b, const Operand& c);

/// The quotient rounded down, and the remainder that takes the divisor's sign. Integers divided by
/// zero give 0.
[[nodiscard]] INGOT_API Array floor_divide(const Operand& a, const Operand& b);
[[nodiscard]] INGOT_API Array remainder(const Operand& a, const Operand& b);
/// The exact remainder that takes the dividend's sign.
[[nodiscard]] INGOT_API Array fmod(const Operand& a, const Operand& b);

/// These change at most the sign bit, and so keep a NaN's payload. `abs` of a complex number
/// is its modulus, in the type of its parts.
[[nodiscard]] INGOT_API Array negative(const Array& a);
[[nodiscard]] INGOT_API Array positive(const Array& a);
[[nodiscard]] INGOT_API Array abs(const Array& a);
[[nodiscard]] INGOT_API Array copysign(const Operand& a, const Operand& b);
/// -1, 0, 1 or NaN. For a complex number other than 0, a / abs(a).
[[nodiscard]] INGOT_API Array sign(const Array& a);

/// To a whole number in the same type. `round` takes ties to even, and also complex numbers.
[[nodiscard]] INGOT_API Array floor(const Array& a);
[[nodiscard]] INGOT_API Array ceil(const Array& a);
[[nodiscard]] INGOT_API Array trunc(const Array& a);
[[nodiscard]] INGOT_API Array round(const Array& a);

/// These propagate NaN and put -0 below +0.
[[nodiscard]] INGOT_API Array minimum(const Operand& a, const Operand& b);
[[nodiscard]] INGOT_API Array maximum(const Operand& a, const Operand& b);
/// minimum(maximum(a, low), high).
[[nodiscard]] INGOT_API Array clip(const Operand& a, const Operand& low, const Operand& high);

/// Comparisons. Integers compare exactly, whatever their types.
[[nodiscard]] INGOT_API Array equal(const Operand& a, const Operand& b);
[[nodiscard]] INGOT_API Array not_equal(const Operand& a, const Operand& b);
[[nodiscard]] INGOT_API Array less(const Operand& a, const Operand& b);
[[nodiscard]] INGOT_API Array less_equal(const Operand& a, const Operand& b);
[[nodiscard]] INGOT_API Array greater(const Operand& a, const Operand& b);
[[nodiscard]] INGOT_API Array greater_equal(const Operand& a, const Operand& b);

/// The class and sign of each element, as booleans. A complex number is NaN or infinite if either
/// part is.
[[nodiscard]] INGOT_API Array isnan(const Array& a);
[[nodiscard]] INGOT_API Array isinf(const Array& a);
[[nodiscard]] INGOT_API Array isfinite(const Array& a);
[[nodiscard]] INGOT_API Array signbit(const Array& a);

/// Any element other than zero counts as true.
[[nodiscard]] INGOT_API Array logical_and(const Operand& a, const Operand& b);
[[nodiscard]] INGOT_API Array logical_or(const Operand& a, const Operand& b);
[[nodiscard]] INGOT_API Array logical_xor(const Operand& a, const Operand& b);
[[nodiscard]] INGOT_API Array logical_not(const Array& a);

/// For integers and booleans.
[[nodiscard]] INGOT_API Array bitwise_and(const Operand& a, const Operand& b);
[[nodiscard]] INGOT_API Array bitwise_or(const Operand& a, const Operand& b);
[[nodiscard]] INGOT_API Array bitwise_xor(const Operand& a, const Operand& b);
[[nodiscard]] INGOT_API Array bitwise_invert(const Array& a);
/// A count that is negative or at least the width shifts everything out.
[[nodiscard]] INGOT_API Array bitwise_left_shift(const Operand& a, const Operand& b);
[[nodiscard]] INGOT_API Array bitwise_right_shift(const Operand& a, const Operand& b);

/// `a` where `condition` is not zero, else `b`.
[[nodiscard]] INGOT_API Array where(const Operand& condition, const Operand& a, const Operand& b);

/// The same as `a.astype(dtype)`.
[[nodiscard]] INGOT_API Array astype(const Array& a, DType dtype);
/// The same bits as another type of the same size.
[[nodiscard]] INGOT_API Array bitcast(const Array& a, DType dtype);

/// The neighbour of `a` towards `b`, in their type's own format.
[[nodiscard]] INGOT_API Array nextafter(const Operand& a, const Operand& b);
/// a * 2^exponent, rounded once. The exponent is an integer.
[[nodiscard]] INGOT_API Array ldexp(const Operand& a, const Operand& exponent);

/// A mantissa of magnitude in [0.5, 1) and an i32 exponent.
struct Frexp {
  Array mantissa;
  Array exponent;
};

/// Splits `a` exactly. Zeros, infinities and NaNs give themselves and 0.
[[nodiscard]] INGOT_API Frexp frexp(const Array& a);

}  // namespace ingot
