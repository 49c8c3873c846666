#include "jit/math/gamma.hpp"

#include <array>

#include "jit/math/coefficients.hpp"
#include "jit/math/exponential.hpp"
#include "jit/math/logarithm.hpp"

namespace ingot::math {
namespace {

constexpr double stirling_start = 3.5;

/// Entry n is n!, for as long as an f64 holds that exactly.
constexpr auto factorials = [] {
  std::array<double, 23> table{1};
  for (std::size_t n = 1; n < table.size(); ++n) table[n] = table[n - 1] * static_cast<double>(n);
  return table;
}();

Pair when(Value needed, Pair usual, const std::function<Pair()>& rare) {
  const Values parts = needed.builder->when(needed, {usual.hi, usual.lo}, [&] {
    const Pair replacement = rare();
    return Values{replacement.hi, replacement.lo};
  });
  return {parts[0], parts[1]};
}

/// lgamma(a) for a >= `stirling_start`, given log(a).
Pair stirling(Value a, Pair logarithm) {
  const Value t = 1 / a;
  const Value series = polynomial(t * t, coefficients::stirling_series);
  const Value factor = a - 0.5;
  const Pair product = two_product(factor, logarithm.hi - 1);
  const Value rest = fma(t, series, part(a, coefficients::stirling_offset)) + product.lo;
  return {product.hi, fma(factor, logarithm.lo, rest)};
}

/// lgamma(a) for 0 < a < `stirling_start`, by the recurrence from [1.5, 2.5]. Each of the zeros at
/// 1 and 2 is then a factor z, so that the relative error stays small there.
Pair by_recurrence(Value a) {
  const Value nearest = rint(a);
  const Value z = a - nearest;
  const Pair slope = constant_pair(a, coefficients::lgamma_slope);
  const Pair factor = fma_pair(z, polynomial(z, coefficients::lgamma_series, 2), slope.hi);
  const Pair near_two = Pair{factor.hi, factor.lo + slope.lo} * z;
  // The steps from 2 + z to a multiply gamma by a - 1, or divide it by a or a (a + 1).
  const Value upward = nearest == 3;
  const Value single = select(upward, a - 1, select(nearest == 2, 1, a));
  const Pair steps = extended_log(select(nearest == 0, fma_pair(a, a, a), {single, a * 0}));
  return near_two + select(upward, steps, -steps);
}

/// lgamma(-a) from lgamma(a), since gamma(a) gamma(-a) = -pi / (a sin(pi a)).
Pair reflected(Value a, Pair of_positive) {
  const Value r = abs(a - rint(a));
  const Value z = r * r;
  const Pair sine = fast_two_sum(r, r * z * polynomial(z, coefficients::sin_pi_series));
  return -(extended_log(sine * a) + of_positive);
}

/// lgamma(x) away from its poles, given log|x| where |x| is large. Not normalised.
Pair log_gamma(Value x, Pair logarithm) {
  const Value a = abs(x);
  const Pair of_magnitude =
      when(a < stirling_start, stirling(a, logarithm), [&] { return by_recurrence(a); });
  // Nearer to 0 the two sides agree, and the reflection would underflow.
  return when(x < -0x1p-57, of_magnitude, [&] { return reflected(a, of_magnitude); });
}

Value is_whole(Value x) { return rint(x) == x; }

}  // namespace

Value lgamma(Value x) {
  const Value result = rounded(log_gamma(x, extended_log(split_normal(abs(x)))));
  // The parts of the pair are not to be trusted where the leading one may overflow by itself.
  const double huge = by_type(x, 0x1p120, 0x1p1012);
  return x.builder->when((x <= 0) | (x > huge), result, [&] {
    const Pair logarithm = renormalized(extended_log(split_normal(x)));
    const Value of_huge = fma(x, logarithm.hi - 1, x * logarithm.lo);
    const Value unbounded = (x == infinity) | ((x <= 0) & is_whole(x));
    return select(unbounded, infinity, select(x > 0, of_huge, result));
  });
}

Value tgamma(Value x) {
  // It has overflowed by then.
  const Value bounded = min(200, x);
  const Pair exponent = normalized(log_gamma(bounded, precise_log(split_normal(abs(bounded)))));
  const Scaled<Pair> e = precise_exp(exponent);
  const Value magnitude = e.k.scale_widely(rounded(e.fraction), exponent.hi);
  const Value result = select((x < 0) & !is_whole(floor(x) * 0.5), -magnitude, magnitude);
  const Value tabulated = is_whole(x) & (x <= factorials.size());
  return x.builder->when(tabulated, result, [&] {
    const Value index = convert(select(tabulated & (x > 0), x - 1, 0), Type::i32);
    const Value factorial = x.builder->lookup(x.type(), factorials, index);
    return select(x > 0, factorial, select(x == 0, 1 / x, quiet_nan(x)));
  });
}

}  // namespace ingot::math
