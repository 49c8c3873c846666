// What the complex functions share for the ends of the range: classes, scaling and rare paths.
#pragma once

#include "jit/math/complex/number.hpp"
#include "jit/math/polynomial.hpp"

namespace ingot::math {

inline Value is_nan(Complex z) { return is_nan(z.re) | is_nan(z.im); }
inline Value is_inf(Complex z) { return is_inf(z.re) | is_inf(z.im); }
inline Value is_finite(Complex z) { return is_finite(z.re) & is_finite(z.im); }

/// Between this and its reciprocal, products and their rounding errors stay in range.
inline double moderate_limit(Value model) { return by_type(model, 0x1p50, 0x1p480); }

/// The square of the modulus, without care for the range.
inline Value norm(Complex z) { return z.re * z.re + z.im * z.im; }

/// Whether the modulus is not moderate, which takes in zeros, infinities and NaNs.
inline Value is_extreme(Complex z) {
  const double limit = moderate_limit(z.re) * moderate_limit(z.re);
  return !((norm(z) >= 1 / limit) & (norm(z) <= limit));
}

/// Multiplying or dividing by 2 to this even power brings any extreme modulus in range.
inline int rescue_exponent(Value model) { return by_type(model, 100, 600); }

inline Complex scaled(Complex z, ir::Term factor) { return {z.re * factor, z.im * factor}; }

/// `copy_sign` that takes a NaN as positive, since its sign differs between executors.
inline Value with_sign_of(Value magnitude, Value x) { return copy_sign(magnitude, canonical(x)); }

inline Complex select(Value mask, Complex a, Complex b) {
  return {select(mask, a.re, b.re), select(mask, a.im, b.im)};
}

/// `needed ? rare() : usual`, where `rare` is skipped if no lane needs it.
template <class Rare>
Complex when(Value needed, Complex usual, Rare rare) {
  const Values both = needed.builder->when(needed, {usual.re, usual.im}, [&] {
    const Complex z = rare();
    return Values{z.re, z.im};
  });
  return {both[0], both[1]};
}

}  // namespace ingot::math
