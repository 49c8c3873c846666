#include "jit/kernel/accumulators/complex.hpp"

#include "jit/math/complex/number.hpp"
#include "jit/math/power.hpp"

namespace ingot::math {
namespace {

Value joined(Join join, Value a, Value b) {
  if (join == Join::pair) return pair(a, b);
  if (join == Join::sum) return a + b;
  // Beside an infinity, `hypot` would lose a NaN.
  const Value root = hypot(a, b);
  const Value nan = quiet_nan(root);
  return select(has_nan(pair(a, b)), nan, root);
}

}  // namespace

jit::Accumulator of_parts(jit::Accumulator real, Join join, Nans nans) {
  real.feed = [feed = real.feed, nans](Values operands) {
    const Complex z = parts(operands[0]);
    Values feeds;
    for (const Value x : {z.re, z.im}) {
      operands[0] = x;
      if (nans == Nans::skip) {
        const Value nan = quiet_nan(x);
        operands[0] = select(has_nan(pair(z)), nan, x);
      }
      for (const Value own : feed(operands)) feeds.push_back(own);
    }
    return feeds;
  };
  real.join = [join](Value a, Value b) { return joined(join, a, b); };
  if (join == Join::pair) real.result = complex_type(real.result);
  return real;
}

}  // namespace ingot::math
