#include "test/support/math_functions.hpp"

#include <cmath>
#include <numbers>

#include "ingot/math.hpp"

namespace ingot::test {
namespace {

constexpr mpfr_rnd_t nearest = MPFR_RNDN;
constexpr double root_two = std::numbers::sqrt2;
constexpr double half_ln2 = std::numbers::ln2 / 2;
constexpr double quarter_pi = std::numbers::pi / 4;

// MPFR's own reciprocal root of -0 is positive.
int mpfr_rsqrt(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  mpfr_sqrt(result, x, mode);
  return mpfr_ui_div(result, 1, result, mode);
}

int mpfr_log_abs_gamma(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  int sign = 0;
  return mpfr_lgamma(result, &sign, x, mode);
}

int mpfr_sigmoid(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  mpfr_neg(result, x, mode);
  mpfr_exp(result, result, mode);
  mpfr_add_ui(result, result, 1, mode);
  return mpfr_ui_div(result, 1, result, mode);
}

int mpfr_logaddexp(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode) {
  mpfr_sub(result, x, y, mode);
  if (mpfr_equal_p(x, y) != 0) mpfr_set_zero(result, 1);
  mpfr_setsign(result, result, 1, mode);
  mpfr_exp(result, result, mode);
  mpfr_log1p(result, result, mode);
  return mpfr_add(result, result, mpfr_greater_p(x, y) != 0 ? x : y, mode);
}

/// Newton's method: in long double until it has converged, then one step on MPFR's erf.
int mpfr_erfinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  const long double a = std::abs(mpfr_get_ld(x, mode));
  // atanh has the same zeros, poles and domain.
  if (!(a > 0 && a < 1)) return mpfr_atanh(result, x, mode);
  const auto slope = [](long double y) {
    return 2 * std::numbers::inv_sqrtpi_v<long double> * std::exp(-y * y);
  };
  long double y = 0.88L * std::sqrt(-std::log1p(-a * a));
  for (long double step = y; std::abs(step) > y * 1e-15L; y += step) {
    step = (a < 0.5 ? a - std::erf(y) : std::erfc(y) - (1 - a)) / slope(y);
  }
  const Exact guess(y, 160);
  Exact reached(0, 160);
  mpfr_erf(reached.get(), guess.get(), mode);
  const Exact root = guess - (reached - Exact(a, 64)) / Exact(slope(y), 64);
  return mpfr_copysign(result, root.get(), x, mode);
}

double scaled(double x, dim_t exponent) { return std::ldexp(x, static_cast<int>(exponent)); }
double signed_fraction(Dice& dice) { return 2 * dice.fraction() - 1; }

/// The numbers nearest to multiples of pi / 2, with the nearest of all in f32 and in f64.
MathArguments near_right_angle(Dice& dice, DType dtype) {
  if (dice.one_in(32)) return {dtype == f64 ? 0x1.6ac5b262ca1ffp849 : 0x1.f37c8ap95};
  const dim_t multiple = dice.below(dim_t{2} << dice.below(format_of(dtype).precision));
  Exact pi(0, 64);
  mpfr_const_pi(pi.get(), nearest);
  return {mpfr_get_ld((pi * Exact(multiple, 64)).get(), nearest) / 2};
}

/// Whole numbers and their surroundings, out to where gamma overflows or underflows.
MathArguments near_whole(Dice& dice, DType dtype) {
  const dim_t reach = dice.one_in(2) ? 24 : format_of(dtype).max_exponent / 6 + 25;
  const dim_t closeness = dice.below(format_of(dtype).precision + 8);
  const double offset = scaled(signed_fraction(dice), -closeness);
  return {static_cast<double>(dice.between(-reach, reach)) + offset};
}

/// Powers anywhere from underflow to overflow, which magnify the logarithm's error the most.
MathArguments extreme_power(Dice& dice, DType dtype) {
  const Format format = format_of(dtype);
  const dim_t closeness = dice.one_in(2) ? 1 : dice.below(format.precision);
  const dim_t size = dice.one_in(4) ? dice.between(-format.max_exponent, format.max_exponent) : 0;
  const double x = scaled(1 + scaled(signed_fraction(dice), -closeness), size);
  Exact logarithm(decode(dtype, encode(dtype, x)), 64);
  mpfr_log2(logarithm.get(), logarithm.get(), nearest);
  const double exponent = signed_fraction(dice) * (format.max_exponent + format.precision);
  const double y = exponent / mpfr_get_d(logarithm.get(), nearest);
  return dice.one_in(4) ? MathArguments{-x, std::rint(y)} : MathArguments{x, y};
}

/// Two numbers of similar size, anywhere in the range.
MathArguments similar_pair(Dice& dice, DType dtype) {
  const Format format = format_of(dtype);
  const dim_t size = dice.between(format.min_exponent() - format.precision, format.max_exponent);
  const dim_t smaller = size - (dice.one_in(2) ? 0 : dice.below(format.precision));
  return {scaled(2 * signed_fraction(dice), size), scaled(2 * signed_fraction(dice), smaller)};
}

#define UNARY(name, oracle)                                              \
  #name, 1, [](const Array& x, const Array&) { return ingot::name(x); }, \
      [](mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr) { oracle(result, x, nearest); }
#define BINARY(name, oracle)                                                  \
  #name, 2, [](const Array& x, const Array& y) { return ingot::name(x, y); }, \
      [](mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y) { oracle(result, x, y, nearest); }

}  // namespace

std::span<const MathFunction> math_functions() {
  static const std::vector<MathFunction> functions{
      {UNARY(exp, mpfr_exp), 1, {half_ln2, 87, 88.72, 103.97, 708, 709.78, 745.13}},
      {UNARY(exp2, mpfr_exp2), 1, {0.5, 126, 128, 150, 1022, 1024, 1075}},
      {UNARY(expm1, mpfr_expm1), 1, {0x1p-53, 0x1p-24, half_ln2, 17, 37, 88.72, 709.78}},
      {UNARY(log, mpfr_log), 1, {root_two / 2, 1, root_two, 0x1p-126, 0x1p-1022}},
      {UNARY(log2, mpfr_log2), 1, {root_two / 2, 1, root_two, 0x1p-126, 0x1p-1022}},
      {UNARY(log10, mpfr_log10), 1, {root_two / 2, 1, root_two, 10, 0x1p-126, 0x1p-1022}},
      {UNARY(log1p, mpfr_log1p), 1, {0x1p-53, 0x1p-24, 1 - root_two / 2, root_two - 1, 1}},
      {BINARY(pow, mpfr_pow), 1, {1, 2, 10}, extreme_power},
      {UNARY(cbrt, mpfr_cbrt), 1, {1, root_two, 27, 0x1p-126, 0x1p-1022}},
      {BINARY(hypot, mpfr_hypot), 1, {1}, similar_pair},
      {UNARY(rsqrt, mpfr_rsqrt), 1.5, {1, 4}},
      {UNARY(sin, mpfr_sin), 1, {quarter_pi, 1e5, 1e12}, near_right_angle},
      {UNARY(cos, mpfr_cos), 1, {quarter_pi, 1e5, 1e12}, near_right_angle},
      {UNARY(tan, mpfr_tan), 1, {quarter_pi, 1e5, 1e12}, near_right_angle},
      {UNARY(asin, mpfr_asin), 1.5, {0.5, 1}},
      {UNARY(acos, mpfr_acos), 1.5, {0.5, 1}},
      {UNARY(atan, mpfr_atan), 1.5, {0.5, 1, 2, 0x1p60}},
      {BINARY(atan2, mpfr_atan2), 1.5, {0x1p-60, 0.5, 1, 2, 0x1p120}, similar_pair},
      {UNARY(sinh, mpfr_sinh), 1.5, {0x1p-27, 0x1p-13, half_ln2, 29, 89.41, 710.47}},
      {UNARY(cosh, mpfr_cosh), 1.5, {half_ln2, 29, 89.41, 710.47}},
      {UNARY(tanh, mpfr_tanh), 1.5, {0.55, 0.75, 9, 20}},
      {UNARY(asinh, mpfr_asinh), 1.5, {0x1p-27, 0x1p-13, 0.35, 1, 0x1p28}},
      {UNARY(acosh, mpfr_acosh), 1.5, {1, 1.06, 0x1p28}},
      {UNARY(atanh, mpfr_atanh), 1.5, {0x1p-27, 0x1p-13, 0.17, 1}},
      {UNARY(erf, mpfr_erf), 1.5, {0.47, 1, 4, 6}},
      {UNARY(erfc, mpfr_erfc), 3, {0.5, 3, 9.2, 10.1, 26.5, 27.2}},
      {UNARY(erfinv, mpfr_erfinv), 3, {0.5, 0.9966, 1}},
      {UNARY(lgamma, mpfr_log_abs_gamma),
       3,
       {0x1p-57, 0.5, 1, 1.5, 2, 2.5, 3.5, 0x1p23, 0x1p52, 0x1p120, 4.085e36, 0x1p1012, 2.56e305},
       near_whole,
       Absolute::for_negative_x},
      {UNARY(tgamma, mpfr_gamma), 8, {0x1p-57, 0.5, 2.5, 3.5, 35.04, 171.62, 200}, near_whole},
      {UNARY(sigmoid, mpfr_sigmoid), 3, {1, 17, 87, 103.97, 708, 745.13}},
      {BINARY(logaddexp, mpfr_logaddexp),
       8,
       {0.7, 17, 87, 708},
       similar_pair,
       Absolute::everywhere},
  };
  return functions;
}

double bound_for(DType dtype, double bound) {
  if (dtype == f32 || dtype == f64) return bound;
  return 0.5 + std::ldexp(bound, format_of(dtype).precision - format_of(f32).precision);
}

}  // namespace ingot::test
