// Error-free transformations, and arithmetic on unevaluated sums of two reals.
#pragma once

#include "jit/math/float_bits.hpp"

namespace ingot::math {

/// The number hi + lo.
struct Pair {
  Value hi;
  Value lo;
};

/// a + b exactly (Knuth).
inline Pair two_sum(Value a, Value b) {
  const Value sum = a + b;
  const Value b_part = sum - a;
  const Value a_error = a - (sum - b_part);
  return {sum, a_error + (b - b_part)};
}

/// a + b exactly, if a is 0 or has an exponent no smaller than b's (Dekker).
inline Pair fast_two_sum(Value a, Value b) {
  const Value sum = a + b;
  return {sum, b - (sum - a)};
}

/// a * b exactly, unless the error underflows.
inline Pair two_product(Value a, Value b) {
  const Value product = a * b;
  return {product, fma(a, b, -product)};
}

// The operators leave `lo` as it falls, which may be more than half an ulp of `hi`.
inline Pair normalized(Pair a) { return two_sum(a.hi, a.lo); }

inline Pair operator-(Pair a) { return {-a.hi, -a.lo}; }

inline Pair operator+(Pair a, Value b) {
  const Pair sum = two_sum(a.hi, b);
  return {sum.hi, a.lo + sum.lo};
}

inline Pair operator+(Pair a, Pair b) {
  const Pair sum = two_sum(a.hi, b.hi);
  return {sum.hi, (a.lo + b.lo) + sum.lo};
}

inline Pair operator-(Pair a, Pair b) { return a + -b; }

inline Pair operator*(Pair a, Value b) {
  const Pair product = two_product(a.hi, b);
  return {product.hi, fma(a.lo, b, product.lo)};
}

inline Pair operator*(Pair a, Pair b) {
  const Pair product = a * b.hi;
  return {product.hi, fma(a.hi, b.lo, product.lo)};
}

inline Pair operator/(Pair a, Pair b) {
  const Value quotient = a.hi / b.hi;
  const Value negated = -quotient;
  return {quotient, fma(negated, b.lo, fma(negated, b.hi, a.hi) + a.lo) / b.hi};
}

/// For a positive, normalised pair.
inline Pair sqrt(Pair a) {
  const Value root = sqrt(a.hi);
  const Value residual = fma(-root, root, a.hi) + a.lo;
  return {root, residual / (root + root)};
}

}  // namespace ingot::math
