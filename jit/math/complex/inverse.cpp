#include "jit/math/complex/inverse.hpp"

#include <cmath>
#include <numbers>

#include "jit/math/complex/range.hpp"
#include "jit/math/hyperbolic.hpp"
#include "jit/math/logarithm.hpp"
#include "jit/math/power.hpp"
#include "jit/math/trigonometric.hpp"

namespace ingot::math {
namespace {

/// So close to 1 that the square of the distance is out of range.
Value touches_one(Value x, Value y) { return (x == 1) & (y < 1 / moderate_limit(y)); }

/// The real parts of asin(z) and acos(z) are the angles of a right triangle with the legs `z.re`
/// and `leg`. Both imaginary parts have the magnitude `height`.
struct Arc {
  Value leg;
  Value height;
};

// Let A be the half axis of the ellipse through z with foci at 1 and -1. The leg is sqrt(A^2 -
// x^2), and sinh(height) is sqrt(A^2 - 1). Their product is A y, and the square of the larger one
// is (y^2 + |x^2 - 1| + |z^2 - 1|) / 2, so no step cancels.
Arc arc_of(Complex z) {
  const Value x = abs(z.re);
  const Value y = abs(z.im);
  const Value one = constant(x, 1);
  const Pair xx = two_product(x, x);
  const Pair yy = two_product(y, y);
  const Value inside = x <= 1;
  const Pair excess = renormalized(xx + -one);
  const Pair gap = select(inside, -excess, excess);
  const Pair distance = sqrt(gap * gap + yy * (yy + scaled(xx + one, 2)));
  const Pair square = scaled(yy + gap + distance, 0.5);
  const Pair root = sqrt(square);
  const Pair axis = sqrt(square + select(inside, xx, Pair{one, constant(x, 0)}));
  const Value larger = rounded(root);
  const Value smaller = rounded(axis / root * y);
  const Values usual{select(inside, larger, smaller), select(inside, smaller, larger),
                     constant(x, 0)};
  const Value touches = touches_one(x, y);
  const Value far = !(x + y <= 4 / negligible_square(x));
  const Values sides = x.builder->when(touches | far, usual, [&] {
    // Far out, the height is log(2 |z|), and the modulus itself may overflow.
    const Value leg = select((x == 0) & is_nan(y), 1, y);
    return Values{select(touches, sqrt(y), leg), select(touches, sqrt(y), hypot(x * 0.5, y * 0.5)),
                  select(touches, 0, constant(x, std::numbers::ln2))};
  });
  return {sides[0], asinh(sides[1]) + sides[2]};
}

/// An odd function that is real on the real axis gives its twin, f(iz) / i, between two of these.
Complex swapped(Complex z) { return {z.im, z.re}; }

}  // namespace

Complex asin(Complex z) {
  const auto [leg, height] = arc_of(z);
  return {atan2(z.re, leg), with_sign_of(height, z.im)};
}

Complex acos(Complex z) {
  const auto [leg, height] = arc_of(z);
  return {atan2(leg, z.re), -with_sign_of(height, z.im)};
}

Complex asinh(Complex z) { return swapped(asin(swapped(z))); }

Complex acosh(Complex z) {
  const auto [leg, height] = arc_of(z);
  return {height, with_sign_of(atan2(leg, z.re), z.im)};
}

// It is log1p(4 x / |1 - z|^2) / 4 + atan2(2 y, 1 - |z|^2) i / 2.
Complex atanh(Complex z) {
  const Value x = abs(z.re);
  const Value y = abs(z.im);
  const Value one = constant(x, 1);
  const Pair yy = two_product(y, y);
  const Pair gap = two_sum(one, -x);
  const Value ratio = rounded(Pair{x * 4, constant(x, 0)} / (gap * gap + yy));
  const Value depth = rounded(gap * two_sum(one, x) - yy);
  const Value touches = touches_one(x, y);
  const Value far = !(x + y <= moderate_limit(x));
  const Values terms =
      x.builder->when(touches | far, {ratio, constant(x, 0.25), y + y, depth}, [&] {
        // Next to 1 the ratio overflows, so its fourth root stands for it.
        const Value root = std::numbers::sqrt2 / sqrt(y);
        const double down = std::ldexp(1.0, -rescue_exponent(x));
        const Value vanishing = x * (4 * down) / norm(scaled(z, down)) * down;
        const Value small = select(is_inf(z) | (x == 0), 0, vanishing);
        const Value level = select(is_nan(y) | (is_nan(x) & is_finite(y)), quiet_nan(x), 0);
        return Values{select(touches, root, small), select(touches, one, 0.25),
                      select(touches, y, level), select(touches, 0, -one)};
      });
  const Value re = log1p(terms[0]) * terms[1];
  return {with_sign_of(re, z.re), copy_sign(atan2(terms[2], terms[3]) * 0.5, z.im)};
}

Complex atan(Complex z) { return swapped(atanh(swapped(z))); }

}  // namespace ingot::math
