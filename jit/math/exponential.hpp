// Exponentials, and the pieces of them that other functions are built from.
#pragma once

#include "jit/math/polynomial.hpp"

namespace ingot::math {

Value exp(Value x);
Value exp2(Value x);
Value expm1(Value x);
Value sigmoid(Value x);

/// A whole number k, held in the low bits of a real so that 2^k is one shift away.
class Exponent {
 public:
  /// The k nearest x * factor.
  static Exponent nearest(Value x, double factor);

  Value real() const;
  /// 2^(k + offset), which must be normal or 0.
  Value power(int offset = 0) const;
  /// x * 2^k rounded once, for x near 1 and k up to twice the exponent range. Beyond that, where
  /// `argument` is the natural logarithm of the result, it gives 0 or infinity whatever x is.
  Value scale_widely(Value x, Value argument) const;

 private:
  explicit Exponent(Value shifted) : shifted_(shifted) {}

  Value shifted_;
};

/// The number fraction * 2^k.
template <class Fraction>
struct Scaled {
  Fraction fraction;
  Exponent k;
};

/// Where e^x and its reciprocal are both normal, |x| is at most about this.
inline double normal_exp_limit(Value model) { return by_type(model, 87.0, 708.0); }

/// e^x and 2^x, their fractions within 1 ulp.
Scaled<Value> scaled_exp(Value x);
Scaled<Value> scaled_exp2(Value x);

/// e^x with four more bits, for an `x.lo` within a few ulps of `x.hi`. The fraction is not
/// normalised.
Scaled<Pair> precise_exp(Pair x);
Scaled<Pair> precise_exp(Value x);

}  // namespace ingot::math
