#include "jit/math/complex/modulus.hpp"

#include <cmath>

#include "jit/math/complex/range.hpp"
#include "jit/math/power.hpp"

namespace ingot::math {
namespace {

/// 2^-exponent for a large number, and 2^exponent for a small one.
Value towards_one(Complex z, int exponent) {
  return select(norm(z) > 1, std::ldexp(1.0, -exponent), constant(z.re, std::ldexp(1.0, exponent)));
}

/// The magnitude of the larger part of the root.
Value larger_part_of_root(Complex z) { return sqrt((abs(z.re) + sqrt(norm(z))) * 0.5); }

Complex root_from(Value larger, Value smaller, Complex z) {
  const Value left = z.re < 0;
  return {select(left, smaller, larger), copy_sign(select(left, larger, smaller), z.im)};
}

}  // namespace

Value abs(Complex z) {
  return z.re.builder->when(is_extreme(z), sqrt(norm(z)), [&] { return hypot(z.re, z.im); });
}

Complex sign(Complex z) {
  const Value modulus = sqrt(norm(z));
  return when(is_extreme(z), {z.re / modulus, z.im / modulus}, [&] {
    // A large number is only halved, so that its other part does not underflow.
    const Complex near = scaled(z, max(towards_one(z, rescue_exponent(z.re)), 0.5));
    const Value length = hypot(near.re, near.im);
    const Value undefined = is_nan(z) | (is_inf(z.re) & is_inf(z.im));
    const auto along = [&](Value part) {
      const Value ratio = select(is_inf(part), copy_sign(constant(part, 1), part), part / length);
      return select(undefined, quiet_nan(part), select(length == 0, 0, ratio));
    };
    return Complex{along(near.re), along(near.im)};
  });
}

Complex sqrt(Complex z) {
  const Value usual = larger_part_of_root(z);
  return when(is_extreme(z), root_from(usual, abs(z.im) / (usual + usual), z), [&] {
    const int exponent = rescue_exponent(z.re);
    const Value finite =
        larger_part_of_root(scaled(z, towards_one(z, exponent))) * towards_one(z, -exponent / 2);
    const Value larger = select(is_inf(z), infinity, finite);
    const Value ratio = select(larger == 0, 0, abs(z.im) / (larger + larger));
    return root_from(larger, select(is_inf(z.im), infinity, ratio), {z.re, canonical(z.im)});
  });
}

}  // namespace ingot::math
