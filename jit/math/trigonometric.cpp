#include "jit/math/trigonometric.hpp"

#include "jit/math/coefficients.hpp"

namespace ingot::math {
namespace {

/// Neither pair is normalised.
SineAndCosine of_small_angle(Pair r) {
  const Value z = r.hi * r.hi;
  const Pair parabola = fma_pair(r.hi * -0.5, r.hi, constant(z, 1));
  const Value sine_rest =
      fma(r.hi * z, polynomial(z, coefficients::sin_series), r.lo * parabola.hi);
  const Value cosine_rest =
      fma(z * z, polynomial(z, coefficients::cos_series), fma(-r.hi, r.lo, parabola.lo));
  return {{r.hi, sine_rest}, {parabola.hi, cosine_rest}};
}

Value is_even(Value quadrant) { return (quadrant & 1) == 0; }

/// The given bit of `quadrant`, moved to where `flip_sign` looks.
Value as_sign(Value quadrant, int bit) {
  return quadrant << (bit_width(quadrant.type()) - 1 - bit);
}

/// k * pi / 4 + rest.
Pair add_eighth_turns(Value k, Pair rest) {
  const Pair quarter_pi{constant(k, part(k, coefficients::half_pi, 0) / 2),
                        constant(k, part(k, coefficients::half_pi, 1) / 2)};
  return add_multiple(k, quarter_pi, rest);
}

/// asin(|x|) where `inner`, that is |x| <= 1/2, and acos(|x|) elsewhere.
struct Arc {
  Value inner;
  Pair angle;
};

Arc shorter_arc(Value x) {
  const Value a = abs(x);
  const Value inner = a <= 0.5;
  // acos(a) = 2 asin(t), where t^2 = (1 - a) / 2.
  const Value z = select(inner, a * a, fma(a, -0.5, 0.5));
  const Value root = sqrt(z);
  const Value leading = select(inner, a, root + root);
  const Value missed = select(inner | (a == 1), 0, fma(-root, root, z) / root);
  return {inner, {leading, fma(leading * z, polynomial(z, coefficients::asin_series), missed)}};
}

/// The angle of a point in the first quadrant, as `eighths` * pi / 4 + `rest`.
struct Direction {
  Value eighths;
  Pair rest;
};

/// For x and y that are not both tiny, and whose sum is finite.
Direction direction_of(Value y, Value x) {
  const Value flat = y + y <= x;
  const Value steep = x + x < y;
  // Between those the difference is exact.
  const Value above = select(flat, y, select(steep, -x, y - x));
  const Value below = select(flat, x, select(steep, y, y + x));
  const Value t = above / below;
  const Value missed = fma(-t, below, above) / below;
  const Value z = t * t;
  return {select(flat, 0, select(steep, 2, constant(x, 1))),
          {t, fma(t * z, polynomial(z, coefficients::atan_series), missed)}};
}

/// Magnitudes {y, x} that point the same way and suit `direction_of`.
Values moderated(Value y, Value x) {
  const Value sum = y + x;
  const Value huge = sum > 0x1p120;
  return y.builder->when(huge | (sum < 0x1p-60), {y, x}, [&] {
    const Value scale = select(huge, 0.25, constant(x, 0x1p90));
    const Value unbounded = max(y, x) == infinity;
    const auto moderate = [&](Value side) {
      return select(unbounded, select(side == infinity, 1, constant(side, 0)), side * scale);
    };
    return Values{moderate(y), select(sum == 0, 1, moderate(x))};
  });
}

}  // namespace

Value sin(Value x) {
  const auto [quadrant, rest] = reduce_angle(abs(x));
  const auto [sine, cosine] = of_small_angle(rest);
  const Value magnitude = select(is_even(quadrant), rounded(sine), rounded(cosine));
  return flip_sign(magnitude, as_sign(quadrant, 1) ^ to_bits(x));
}

Value cos(Value x) {
  const auto [quadrant, rest] = reduce_angle(abs(x));
  const auto [sine, cosine] = of_small_angle(rest);
  const Value magnitude = select(is_even(quadrant), rounded(cosine), rounded(sine));
  return flip_sign(magnitude, as_sign(quadrant + 1, 1));
}

Value tan(Value x) {
  const auto [quadrant, rest] = reduce_angle(abs(x));
  const SineAndCosine small = of_small_angle(rest);
  const Pair sine = renormalized(small.sine);
  const Pair cosine = renormalized(small.cosine);
  const Value even = is_even(quadrant);
  const Pair ratio = select(even, sine, cosine) / select(even, cosine, sine);
  return flip_sign(rounded(ratio), as_sign(quadrant, 0) ^ to_bits(x));
}

Value asin(Value x) {
  const auto [inner, angle] = shorter_arc(x);
  return odd_extension(
      select(inner, rounded(angle), rounded(add_eighth_turns(constant(x, 2), -angle))), x);
}

Value acos(Value x) {
  const auto [inner, angle] = shorter_arc(x);
  const Value negative = x < 0;
  const Value eighths = select(inner, 2, select(negative, 4, constant(x, 0)));
  return rounded(add_eighth_turns(eighths, select(inner ^ negative, -angle, angle)));
}

Value atan(Value x) {
  const auto [eighths, rest] = direction_of(min(0x1p60, abs(x)), constant(x, 1));
  return odd_extension(rounded(add_eighth_turns(eighths, rest)), x);
}

Value atan2(Value y, Value x) { return odd_extension(rounded(upper_angle(y, x)), y); }

SineAndCosine sine_and_cosine(const ReducedAngle& magnitude, Value sign) {
  const auto [quadrant, rest] = magnitude;
  const SineAndCosine small = of_small_angle(rest);
  const Pair sine = renormalized(small.sine);
  const Pair cosine = renormalized(small.cosine);
  const Value even = is_even(quadrant);
  return {flip_sign(select(even, sine, cosine), as_sign(quadrant, 1) ^ to_bits(sign)),
          flip_sign(select(even, cosine, sine), as_sign(quadrant + 1, 1))};
}

Pair upper_angle(Value y, Value x) {
  const Values sides = moderated(abs(y), abs(x));
  const auto [eighths, rest] = direction_of(sides[0], sides[1]);
  const Value left = sign_bit(x);
  return add_eighth_turns(select(left, 4 - eighths, eighths), select(left, -rest, rest));
}

}  // namespace ingot::math
