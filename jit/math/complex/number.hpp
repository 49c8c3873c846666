// A complex number as two real values, with the arithmetic that needs no care for the range.
#pragma once

#include "jit/math/float_bits.hpp"

namespace ingot::math {

struct Complex {
  Value re;
  Value im;
};

/// From the pair that holds a c64 or c128, and back.
inline Complex parts(Value z) { return {part(z, 0), part(z, 1)}; }
inline Value pair(Complex z) { return pair(z.re, z.im); }

inline Complex conj(Complex z) { return {z.re, -z.im}; }
inline Complex operator-(Complex z) { return {-z.re, -z.im}; }
inline Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
inline Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }

/// Not fused, so that it commutes, and a number times its conjugate is real.
inline Complex operator*(Complex a, Complex b) {
  const Complex by_re{a.re * b.re, a.re * b.im};
  const Complex by_im{a.im * b.re, a.im * b.im};
  return {by_re.re - by_im.im, by_re.im + by_im.re};
}

inline Value operator==(Complex a, Complex b) {
  const Value same_re = a.re == b.re;
  return same_re & (a.im == b.im);
}

}  // namespace ingot::math
