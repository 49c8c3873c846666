// Numbers that differ between f32 and f64, and the polynomials made of them.
#pragma once

#include <initializer_list>

#include "jit/math/double_word.hpp"

namespace ingot::math {

/// A polynomial's coefficients from the constant term up, or the parts that add up to a constant.
struct Numbers {
  std::initializer_list<double> for_f32;
  std::initializer_list<double> for_f64;
};

/// Whichever suits the type of `model`.
template <class T>
T by_type(Value model, T for_f32, T for_f64) {
  return model.type() == Type::f32 ? for_f32 : for_f64;
}

/// The magnitude below which x^2 is lost beside 1, so that x + c x^3 rounds to x.
inline double negligible_square(Value model) { return by_type(model, 0x1p-13, 0x1p-27); }

/// One part of a constant, in the type of `model`.
double part(Value model, const Numbers& constant, std::size_t index = 0);

/// A constant's two leading parts.
Pair constant_pair(Value model, const Numbers& parts);

/// P(x). The lowest `serial_terms` are added one by one, which rounds least, and the others by
/// Estrin's scheme, which has the shortest chain of dependent operations.
Value polynomial(Value x, const Numbers& coefficients, std::size_t serial_terms = 1);

/// a * b + c, for a product and a sum so placed that `c - hi` is exact.
Pair fma_pair(Value a, Value b, Value c);

/// k * unit + rest, for a whole number k and a `rest` smaller than `unit`'s leading power of two.
Pair add_multiple(Value k, Pair unit, Pair rest);

/// `hi + lo`.
inline Value rounded(Pair a) { return a.hi + a.lo; }

/// `normalized`, for a pair whose `hi` is known to be the larger part.
inline Pair renormalized(Pair a) { return fast_two_sum(a.hi, a.lo); }

/// Both parts of `mask ? a : b`.
inline Pair select(Value mask, Pair a, Pair b) {
  return {select(mask, a.hi, b.hi), select(mask, a.lo, b.lo)};
}

/// x, negated where the top bit of the integer `flip` is set.
Value flip_sign(Value x, Value flip);
inline Pair flip_sign(Pair x, Value flip) { return {flip_sign(x.hi, flip), flip_sign(x.lo, flip)}; }

/// Both parts times a power of two.
inline Pair scaled(Pair a, ir::Term power) { return {a.hi * power, a.lo * power}; }

/// The value of an odd function at x, given its value at |x|.
inline Value odd_extension(Value at_magnitude, Value x) {
  return flip_sign(at_magnitude, to_bits(x));
}

/// Adding this rounds a small number to a whole one, which the sum's low bits then hold.
inline double rounding_shift(Value model) { return by_type(model, 0x1.8p23, 0x1.8p52); }

}  // namespace ingot::math
