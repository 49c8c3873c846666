// Logarithms, and the pieces of them that other functions are built from.
#pragma once

#include "jit/math/polynomial.hpp"

namespace ingot::math {

Value log(Value x);
Value log2(Value x);
Value log10(Value x);
Value log1p(Value x);
Value logaddexp(Value a, Value b);

/// The number m * 2^k, with m in [sqrt(1/2), sqrt(2)) and k a whole real.
struct NearOne {
  Value m;
  Value k;
};

/// For a positive normal x.
NearOne split_normal(Value x);
/// For any x. Where log(x) is not finite, k is that value and m is still in its range.
NearOne split(Value x);

/// log(x) within 1 ulp, special values included.
Value log(NearOne x);

// These give no special values: they need a finite k.

/// log(x) with two more bits, and an absolute error that does not grow with k. Not normalised.
Pair extended_log(NearOne x);
/// The same for the normalised pair x.
Pair extended_log(Pair x);
/// The same for (1 + f) 2^k, where f is normalised and 1 + f is in the range of `NearOne::m`.
Pair extended_log1p(Pair f, Value k);
/// log(x) with twelve more bits, and `lo` within a few ulps of `hi`. An infinite k reaches `hi`.
Pair precise_log(NearOne x);

}  // namespace ingot::math
