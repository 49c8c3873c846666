#include "jit/math/hyperbolic.hpp"

#include "jit/math/coefficients.hpp"
#include "jit/math/exponential.hpp"
#include "jit/math/logarithm.hpp"

namespace ingot::math {
namespace {

/// (e^|x| + sign * e^-|x|) / 2.
Value mean_of_exponentials(Value x, double sign) {
  // The result overflows before this bound, but a quarter of e^|x| does not.
  const auto [unnormalised, k] = precise_exp(min(by_type(x, 89.5, 710.6), abs(x)));
  const Pair fraction = renormalized(unnormalised);
  const Value inverse = 1 / fraction.hi;
  const Value inverse_lo = inverse * fma(-inverse, fraction.lo, fma(-inverse, fraction.hi, 1));
  const Value up = k.power(-2);
  // Once it no longer matters, the small term stays clear of the subnormals, which are slow.
  const Value down = (sign / 16) / min(up, 0x1p40);
  const Pair leading = fast_two_sum(fraction.hi * up, inverse * down);
  const Value half = leading.hi + (leading.lo + fma(fraction.lo, up, inverse_lo * down));
  return half + half;
}

/// log(a + sqrt(a^2 + offset)), for an offset of 1 or -1 and a positive root.
Value log_of_sum_with_root(Value a, double offset) {
  const Pair root = sqrt(normalized(two_product(a, a) + constant(a, offset)));
  const Pair sum = root + a;
  // For a large argument the sum is 2a, which may overflow, as the square may.
  const Value large = a > 0x1p28;
  const auto [m, k] = split_normal(select(large, a, sum.hi));
  const Pair logarithm = extended_log(NearOne{m, select(large, k + 1, k)});
  return select(a < infinity, logarithm.hi + (logarithm.lo + select(large, 0, sum.lo / sum.hi)), a);
}

/// An odd function with slope 1 at 0, given its value at |x| wherever that is not |x| itself.
Value odd_with_unit_slope(Value at_magnitude, Value x) {
  return select(abs(x) < negligible_square(x), x, odd_extension(at_magnitude, x));
}

}  // namespace

Value sinh(Value x) { return odd_with_unit_slope(mean_of_exponentials(x, -1), x); }

Value cosh(Value x) { return mean_of_exponentials(x, 1); }

Value tanh(Value x) {
  const Value a = min(20, abs(x));
  const Value z = a * a;
  const Value inner = fma(a * z, polynomial(z, coefficients::tanh_series), a);
  const auto [fraction, k] = scaled_exp(a + a);
  const Value outer = 1 - 2 / fma(fraction, k.power(), 1);
  return odd_extension(select(a < 0.75, inner, outer), x);
}

Value asinh(Value x) { return odd_with_unit_slope(log_of_sum_with_root(abs(x), 1), x); }

Value acosh(Value x) {
  return select(x > 1, log_of_sum_with_root(x, -1), select(x == 1, 0, quiet_nan(x)));
}

Value atanh(Value x) {
  const Value a = abs(x);
  const Value one = constant(x, 1);
  const Pair ratio = fast_two_sum(one, a) / fast_two_sum(one, -a);
  const Pair logarithm = extended_log(split_normal(ratio.hi));
  const Value inside = (logarithm.hi + (logarithm.lo + ratio.lo / ratio.hi)) * 0.5;
  return odd_with_unit_slope(select(a < 1, inside, select(a == 1, infinity, quiet_nan(x))), x);
}

}  // namespace ingot::math
