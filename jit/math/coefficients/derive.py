"""Derives every polynomial and constant of jit/math, and prints them as coefficients.hpp."""

from collections.abc import Callable
from dataclasses import dataclass

import gmpy2 as mp
from minimax import Point, Real, rounded, sample, shortest_fit

PI = mp.const_pi()
LN2 = mp.const_log2()
PRECISIONS = (24, 53)


@dataclass(frozen=True)
class Polynomial:
    """`point` maps [low, high] to what is wanted; its docstring describes the polynomial P.

    Weights make the error relative to the function's result, and the tolerance is in units of
    2^-precision. A pair holds one value for f32 and one for f64.
    """

    point: Callable[[Real], Point]
    low: Real
    high: Real | tuple[Real, Real]
    tolerance: float | tuple[float, float]


def exp_series(r: Real) -> Point:
    """e^r = 1 + r + r^2 P(r)"""
    return Point(r, (mp.expm1(r) - r) / r**2, r**2 / mp.exp(r))


def exp2_series(r: Real) -> Point:
    """2^r = 1 + r P(r)"""
    return Point(r, (mp.exp2(r) - 1) / r, r / mp.exp2(r))


def expm1_series(r: Real) -> Point:
    """e^r - 1 = r + r^2 / 2 + r^3 P(r)"""
    return Point(r, (mp.expm1(r) - r - r**2 / 2) / r**3, r**3 / mp.expm1(r))


def log_series(s: Real) -> Point:
    """log((1 + s) / (1 - s)) = 2 s + s^3 P(s^2)"""
    return Point(s**2, 2 * (mp.atanh(s) - s) / s**3, s**2 / 2)


def precise_log_series(t: Real) -> Point:
    """log((2 + t) / (2 - t)) = t + t^3 / 12 + t^5 P(t^2)"""
    return Point(t**2, (2 * mp.atanh(t / 2) - t - t**3 / 12) / t**5, t**4)


def cbrt_guess(m: Real) -> Point:
    """cbrt(m) = P(m), to 16 bits"""
    return Point(m, mp.cbrt(m), 1 / mp.cbrt(m))


def odd(function: Callable[[Real], Real], x: Real) -> Point:
    """function(x) = x + x^3 P(x^2)"""
    return Point(x**2, (function(x) - x) / x**3, x**3 / function(x))


def sin_series(r: Real) -> Point:
    """sin(r) = r + r^3 P(r^2)"""
    return odd(mp.sin, r)


def cos_series(r: Real) -> Point:
    """cos(r) = 1 - r^2 / 2 + r^4 P(r^2)"""
    return Point(r**2, (mp.cos(r) - 1 + r**2 / 2) / r**4, r**4 / mp.cos(r))


def sin_pi_series(r: Real) -> Point:
    """sin(pi r) / pi = r + r^3 P(r^2)"""
    return odd(lambda x: mp.sin(PI * x) / PI, r)


def asin_series(t: Real) -> Point:
    """asin(t) = t + t^3 P(t^2)"""
    return odd(mp.asin, t)


def atan_series(t: Real) -> Point:
    """atan(t) = t + t^3 P(t^2)"""
    return odd(mp.atan, t)


def tanh_series(x: Real) -> Point:
    """tanh(x) = x + x^3 P(x^2)"""
    return odd(mp.tanh, x)


def erf_series(x: Real) -> Point:
    """erf(x) = x + x P(x^2)"""
    return Point(x**2, mp.erf(x) / x - 1, x / mp.erf(x))


def erf_tail(x: Real) -> Point:
    """erf(x) = 1 - 2^P(x - 1)"""
    # The floor keeps P's own error small, as the weight assumes.
    return Point(x - 1, mp.log2(mp.erfc(x)), LN2 * mp.erfc(x) + mp.erfc(x) ** 0.75 / 64)


def erfc_tail(x: Real) -> Point:
    """erfc(x) = e^(-x^2) (1/2 + P((x - 3) / (x + 3))) / (x + 1/2)"""
    ratio = mp.erfc(x) * mp.exp(x**2) * (x + 0.5)
    return Point((x - 3) / (x + 3), ratio - 0.5, 1 / ratio)


def inverse_erf_of(w: Real) -> tuple[Real, Real]:
    """The x for which w = -log(1 - x^2), and erfinv(x), by Newton's method on log(erfc)."""
    x = mp.sqrt(-mp.expm1(-w))
    y = mp.sqrt(w)
    for _ in range(10):
        tail = mp.erfc(y)
        y += mp.log(tail / (1 - x)) * tail * mp.exp(y**2) * mp.sqrt(PI) / 2
    return x, y


def erfinv_centre(w: Real) -> Point:
    """erfinv(x) = x + x P(w - 5/2), where w = -log(1 - x^2)"""
    x, y = inverse_erf_of(w)
    return Point(w - 2.5, y / x - 1, x / y)


def erfinv_tail(s: Real) -> Point:
    """erfinv(x) = s + P(1 / s - 5/16), where s^2 = -log(1 - x^2)"""
    y = inverse_erf_of(s**2)[1]
    return Point(1 / s - 0.3125, y - s, 1 / y)


def erfcinv_tail(s: Real) -> Point:
    """erfcinv(t) = s + P(1 / s - 5/16), where s^2 = -log(t (2 - t))"""
    return erfinv_tail(s)


def lgamma_series(z: Real) -> Point:
    """lgamma(2 + z) = z (lgamma_slope + z P(z))"""
    value = mp.lngamma(2 + z)
    return Point(z, (value / z - (1 - mp.const_euler())) / z, z**2 / value)


def stirling_series(t: Real) -> Point:
    """lgamma(x) = (x - 1/2) (log(x) - 1) + stirling_offset + t P(t^2), where t = 1 / x"""
    x = 1 / t
    rest = mp.lngamma(x) - (x - 0.5) * (mp.log(x) - 1) - (mp.log(2 * PI) - 1) / 2
    return Point(t**2, rest / t, t)


POLYNOMIALS = (
    Polynomial(exp_series, -0.3467, 0.3467, 0.08),
    Polynomial(exp2_series, -0.5, 0.5, 0.2),
    Polynomial(expm1_series, -0.3467, 0.3467, 0.04),
    Polynomial(log_series, 0, 0.1716, 0.03),
    Polynomial(precise_log_series, 0, 0.3432, (5e-4, 6e-5)),
    Polynomial(cbrt_guess, 0.707, 1.4143, (2.0**8, 2.0**37)),
    Polynomial(sin_series, 0, 0.7905, 0.08),
    Polynomial(cos_series, 0, 0.7905, 0.02),
    Polynomial(sin_pi_series, 0, 0.5, 0.2),
    Polynomial(asin_series, 0, 0.5, 0.15),
    Polynomial(atan_series, 0, 0.5, 0.15),
    Polynomial(tanh_series, 0, 0.75, 0.15),
    Polynomial(erf_series, 0, 1, 0.15),
    Polynomial(erf_tail, 1, (4, 6), 0.25),
    Polynomial(erfc_tail, 0.5, (10.2, 27.3), 0.3),
    Polynomial(erfinv_centre, 0, 5.001, 0.35),
    Polynomial(erfinv_tail, 2.236, (4, 6.01), 0.3),
    Polynomial(erfcinv_tail, 2.236, 6.56, 0.5),
    Polynomial(lgamma_series, -0.5, 0.5, 0.15),
    Polynomial(stirling_series, 0, 0.2858, 0.1),
)

# Name, description, value and the number of parts.
CONSTANTS = (
    ("log2_e", "1 / log(2)", 1 / LN2, 2),
    ("log10_e", "1 / log(10)", 1 / mp.log(10), 2),
    ("log10_2", "log(2) / log(10)", mp.log10(2), 2),
    ("one_twelfth", "1 / 12", 1 / mp.mpfr(12), 2),
    ("half_pi", "pi / 2", PI / 2, 3),
    ("lgamma_slope", "The slope of lgamma at 2", 1 - mp.const_euler(), 2),
    ("stirling_offset", "(log(2 pi) - 1) / 2", (mp.log(2 * PI) - 1) / 2, 1),
)


def braces(values: list[Real]) -> str:
    """A C++ list that holds the values exactly."""
    digits = (float(value).hex().split("p") for value in values)
    return "{" + ", ".join(f"{mantissa.rstrip('0')}p{power}" for mantissa, power in digits) + "}"


def declare(name: str, comment: str, per_type: list[list[Real]]) -> None:
    """Prints one definition."""
    print(f"\n/// {comment}.")
    print(f"inline constexpr Numbers {name}{{{', '.join(map(braces, per_type))}}};")


def declare_polynomial(polynomial: Polynomial) -> None:
    """Fits and prints a polynomial for both types."""
    fits, notes = [], []
    for i, precision in enumerate(PRECISIONS):
        high, tolerance = (
            field[i] if isinstance(field, tuple) else field
            for field in (polynomial.high, polynomial.tolerance)
        )
        points = sample(polynomial.point, polynomial.low, high)
        coefficients, error = shortest_fit(points, precision, tolerance)
        fits.append(coefficients)
        notes.append(f"[{polynomial.low}, {high}] to 2^{mp.log2(error) - precision:.1f}")
    comment = f"{polynomial.point.__doc__}.\n/// Fitted on {notes[0]} and on {notes[1]}"
    declare(polynomial.point.__name__, comment, fits)


def parts(value: Real, count: int, precision: int) -> list[Real]:
    """Numbers of falling size whose sum is nearly `value`."""
    found: list[Real] = []
    for _ in range(count):
        found.append(rounded(value - sum(found), precision))
    return found


def positive_parts_of_ln2(precision: int) -> list[Real]:
    """Two parts, the first rounded down."""
    high = mp.floor(LN2 * 2**precision) / 2**precision
    return [high, rounded(LN2 - high, precision)]


def declare_bits(name: str, formula: str, value: Real) -> None:
    """Prints enough bits of a number below 1 to reduce the largest f64."""
    word_count = 37
    bits = int(mp.mpz(mp.floor(mp.mul_2exp(value, 32 * word_count))))
    words = (f"0x{(bits >> 32 * (word_count - 1 - i)) % 2**64:016X}" for i in range(word_count))
    print(
        f"\n/// Entry i holds 64 bits of {formula}, from 32 (i - 1) places after the binary point."
    )
    print(f"inline constexpr std::uint64_t {name}[]{{{', '.join(words)}}};")


def main() -> None:
    """Prints the header, unformatted."""
    print("// Polynomials and constants, generated by coefficients/derive.py. Do not edit.")
    print('#pragma once\n\n#include "jit/math/polynomial.hpp"\n')
    print("namespace ingot::math::coefficients {")
    for polynomial in POLYNOMIALS:
        declare_polynomial(polynomial)
    for name, comment, value, count in CONSTANTS:
        declare(name, comment, [parts(value, count, precision) for precision in PRECISIONS])
    comment = "log(2). Both parts are positive, so that an infinite multiple is not NaN"
    declare("ln2", comment, [positive_parts_of_ln2(precision) for precision in PRECISIONS])
    mp.get_context().precision = 1400
    declare_bits("two_over_pi_bits", "2 / pi", 2 / mp.const_pi())
    declare_bits("ln4_over_pi_bits", "log(4) / pi", mp.log(4) / mp.const_pi())
    print("\n}  // namespace ingot::math::coefficients")


if __name__ == "__main__":
    main()
