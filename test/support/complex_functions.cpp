#include "test/support/complex_functions.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ingot/complex.hpp"
#include "ingot/elementwise.hpp"
#include "ingot/math.hpp"

namespace ingot::test {
namespace {

constexpr mpfr_rnd_t nearest = MPFR_RNDN;
constexpr mpc_rnd_t both_nearest = MPC_RNDNN;
// Enough for the sum of any two doubles.
constexpr mpfr_prec_t wide = 2304;

Exact log_of(unsigned long base, mpfr_prec_t precision) {
  Exact logarithm(0, precision);
  mpfr_log_ui(logarithm.get(), base, nearest);
  return logarithm;
}

void exact_abs(mpc_ptr result, mpc_srcptr z, mpc_rnd_t) {
  mpc_abs(mpc_realref(result), z, nearest);
  mpfr_set_zero(mpc_imagref(result), 1);
}

void exact_angle(mpc_ptr result, mpc_srcptr z, mpc_rnd_t) {
  mpc_arg(mpc_realref(result), z, nearest);
  mpfr_set_zero(mpc_imagref(result), 1);
}

void exact_sign(mpc_ptr result, mpc_srcptr z, mpc_rnd_t mode) {
  Exact modulus(0, 128);
  mpc_abs(modulus.get(), z, nearest);
  mpc_div_fr(result, z, modulus.get(), mode);
  if (mpfr_zero_p(modulus.get()) != 0) mpc_set_ui(result, 0, mode);
}

/// MPC's quotient, with the signs of zero that the standard's formula gives.
void exact_divide(mpc_ptr result, mpc_srcptr z, mpc_srcptr w, mpc_rnd_t mode) {
  mpc_div(result, z, w, mode);
  const auto [a, b, c, d] =
      std::array{mpc_realref(z), mpc_imagref(z), mpc_realref(w), mpc_imagref(w)};
  if (mpfr_zero_p(mpc_realref(result)) != 0) mpfr_fmma(mpc_realref(result), a, c, b, d, nearest);
  if (mpfr_zero_p(mpc_imagref(result)) != 0) mpfr_fmms(mpc_imagref(result), b, c, a, d, nearest);
}

void exact_reciprocal(mpc_ptr result, mpc_srcptr z, mpc_rnd_t mode) {
  exact_divide(result, ExactComplex(1).get(), z, mode);
}

void exact_exp2(mpc_ptr result, mpc_srcptr z, mpc_rnd_t mode) {
  static const Exact ln2 = log_of(2, wide);
  ExactComplex exponent(0, wide);
  mpc_mul_fr(exponent.get(), z, ln2.get(), mode);
  mpc_exp(result, exponent.get(), mode);
}

void exact_expm1(mpc_ptr result, mpc_srcptr z, mpc_rnd_t mode) {
  const double size =
      std::abs(mpfr_get_d(mpc_realref(z), nearest)) + std::abs(mpfr_get_d(mpc_imagref(z), nearest));
  ExactComplex power(0, size > 0x1p-60 ? 192 : 1200);
  mpc_exp(power.get(), z, mode);
  mpc_sub_ui(result, power.get(), 1, mode);
}

template <unsigned long base>
void exact_log(mpc_ptr result, mpc_srcptr z, mpc_rnd_t mode) {
  mpc_log(result, z, mode);
  mpc_div_fr(result, result, log_of(base, 128).get(), mode);
}

/// `mpc_log` loses the real part of a long argument next to 1.
void exact_log1p(mpc_ptr result, mpc_srcptr z, mpc_rnd_t mode) {
  ExactComplex sum(0, wide);
  mpc_add_ui(sum.get(), z, 1, mode);
  Exact norm(0, wide);
  mpc_norm(norm.get(), sum.get(), nearest);
  mpfr_sub_ui(norm.get(), norm.get(), 1, nearest);
  mpfr_log1p(mpc_realref(result), norm.get(), nearest);
  mpfr_div_2ui(mpc_realref(result), mpc_realref(result), 1, nearest);
  mpc_arg(mpc_imagref(result), sum.get(), nearest);
}

/// MPC takes minutes over a large part, which beyond 400 changes no double.
template <bool circular>
void exact_tangent(mpc_ptr result, mpc_srcptr z, mpc_rnd_t mode) {
  const auto part = [](mpfr_srcptr x, bool decays) {
    const double value = mpfr_get_d(x, nearest);
    return decays ? std::clamp(value, -400.0, 400.0) : value;
  };
  ExactComplex near(std::complex{part(mpc_realref(z), !circular), part(mpc_imagref(z), circular)});
  (circular ? mpc_tan : mpc_tanh)(result, near.get(), mode);
}

/// MPC's own power has no bound on its time, since it rounds correctly.
void exact_pow(mpc_ptr result, mpc_srcptr z, mpc_srcptr w, mpc_rnd_t mode) {
  ExactComplex exponent(0, 192);
  mpc_log(exponent.get(), z, mode);
  mpc_mul(exponent.get(), exponent.get(), w, mode);
  mpc_exp(result, exponent.get(), mode);
  if (mpc_cmp_si(w, 0) == 0) mpc_set_ui(result, 1, mode);
}

double power_allowance(const ComplexArguments& at) {
  const std::complex<long double> logarithm = std::log(std::complex<long double>(at.z));
  return at.z == 0.0 ? 1
                     : static_cast<double>(1 + 0.75L * std::abs(std::complex<long double>(at.w)) *
                                                   (1 + std::abs(logarithm)));
}

double signed_fraction(Dice& dice) { return 2 * dice.fraction() - 1; }
double any_sign(Dice& dice, double x) { return dice.one_in(2) ? x : -x; }

/// Up to 2^-n, for any n below `bits`.
double small(Dice& dice, int bits) {
  const double fraction = signed_fraction(dice);
  return std::ldexp(fraction, -static_cast<int>(dice.below(bits)));
}

/// Parts of similar size, anywhere in the range.
ComplexArguments similar_parts(Dice& dice, DType part) {
  const Format format = format_of(part);
  const auto one = [&] {
    const auto size = static_cast<int>(
        dice.between(format.min_exponent() - format.precision, format.max_exponent + 1));
    return std::complex{std::ldexp(signed_fraction(dice), size), std::ldexp(small(dice, 4), size)};
  };
  return {one(), one()};
}

/// Quotients in which one part cancels, or of numbers at the ends of the range.
ComplexArguments hard_quotient(Dice& dice, DType part) {
  if (dice.one_in(2)) return similar_parts(dice, part);
  const std::complex<double> w = draw_complex(dice, part);
  const double ratio = 4 * signed_fraction(dice);
  const std::complex<double> z = w * ratio;
  return {dice.one_in(2) ? z : std::complex{-z.imag(), z.real()}, w};
}

/// Real parts from underflow to overflow, and imaginary parts at the zeros of the sine and cosine.
ComplexArguments hard_exponent(Dice& dice, DType part) {
  const Format format = format_of(part);
  const double reach = format.max_exponent * dice.pick(std::array{0.35, 0.7, 1.0, 1.5});
  const double edge = any_sign(dice, reach * (1 + signed_fraction(dice) / 16));
  const double re = dice.one_in(2)   ? small(dice, 2 * format.precision)
                    : dice.one_in(2) ? edge
                                     : reach * signed_fraction(dice);
  const dim_t multiple = dice.below(dim_t{2} << dice.below(format.precision));
  const double right_angle = any_sign(dice, static_cast<double>(multiple) * std::numbers::pi / 2);
  return {{re, dice.one_in(2) ? right_angle : draw_complex(dice, part).imag()}, {}};
}

ComplexArguments hard_angle(Dice& dice, DType part) {
  const std::complex<double> z = hard_exponent(dice, part).z;
  return {{z.imag(), z.real()}, {}};
}

ComplexArguments one_less(Dice& dice, DType part) { return {draw_complex(dice, part) - 1.0, {}}; }

/// Whole exponents on both sides of the limit of plain products, roots, and moderate complex ones.
ComplexArguments hard_power(Dice& dice, DType part) {
  const std::complex<double> z = draw_complex(dice, part);
  switch (dice.below(4)) {
    case 0: return {z, static_cast<double>(dice.between(-5, 5))};
    case 1: return {z, static_cast<double>(dice.between(-110, 110))};
    case 2: return {z, dice.one_in(8) ? 0.5 : small(dice, 4)};
    default: return {z, {32 * small(dice, 12), 32 * small(dice, 12)}};
  }
}

#define UNARY(name, oracle)                                              \
  #name, 1, [](const Array& z, const Array&) { return ingot::name(z); }, \
      [](mpc_ptr result, mpc_srcptr z, mpc_srcptr) { oracle(result, z, both_nearest); }
#define BINARY(name, oracle)                                                  \
  #name, 2, [](const Array& z, const Array& w) { return ingot::name(z, w); }, \
      [](mpc_ptr result, mpc_srcptr z, mpc_srcptr w) { oracle(result, z, w, both_nearest); }

}  // namespace

std::complex<double> draw_complex(Dice& dice, DType part) {
  const Format format = format_of(part);
  const auto any = [&] { return static_cast<double>(decode(part, dice.next() & all_bits(part))); };
  const auto near_zero = [&] {
    if (dice.one_in(8)) return any_sign(dice, 0);
    return small(dice, format.precision + (dice.one_in(2) ? 0 : format.max_exponent));
  };
  std::complex<double> z;
  switch (dice.below(7)) {
    case 0: z = {any(), any()}; break;
    case 1: z = {4 * small(dice, 4), 4 * small(dice, 4)}; break;
    case 2: z = {0x1p32 * small(dice, 64), 0x1p32 * small(dice, 64)}; break;
    case 3: z = {4 * signed_fraction(dice), near_zero()}; break;
    case 4: z = {any_sign(dice, 1 + near_zero()), near_zero()}; break;
    case 5: z = similar_parts(dice, part).z; break;
    default: {
      const double x = small(dice, dice.one_in(2) ? 1 : format.precision / 2);
      const double y = std::sqrt(std::fma(-x, x, 1));
      z = {x, any_sign(dice, std::fma(y, near_zero(), y))};
    }
  }
  return dice.one_in(2) ? z : std::complex{z.imag(), z.real()};
}

std::span<const ComplexFunction> complex_functions() {
  using enum AccurateParts;
  static const std::vector<ComplexFunction> functions{
      {UNARY(abs, exact_abs), similar_parts},
      {UNARY(angle, exact_angle), similar_parts},
      {UNARY(sign, exact_sign), similar_parts},
      {BINARY(divide, exact_divide), hard_quotient},
      {UNARY(reciprocal, exact_reciprocal), similar_parts},
      {UNARY(sqrt, mpc_sqrt), similar_parts},
      {UNARY(exp, mpc_exp), hard_exponent},
      {UNARY(exp2, exact_exp2), hard_exponent, neither},
      {UNARY(expm1, exact_expm1), hard_exponent, imaginary},
      {UNARY(log, mpc_log), similar_parts},
      {UNARY(log2, exact_log<2>), similar_parts},
      {UNARY(log10, exact_log<10>), similar_parts},
      {UNARY(log1p, exact_log1p), one_less, imaginary},
      {BINARY(pow, exact_pow), hard_power, neither, power_allowance},
      {UNARY(sin, mpc_sin), hard_angle},
      {UNARY(cos, mpc_cos), hard_angle},
      {UNARY(tan, exact_tangent<true>), hard_angle},
      {UNARY(asin, mpc_asin), similar_parts},
      {UNARY(acos, mpc_acos), similar_parts},
      {UNARY(atan, mpc_atan), similar_parts},
      {UNARY(sinh, mpc_sinh), hard_exponent},
      {UNARY(cosh, mpc_cosh), hard_exponent},
      {UNARY(tanh, exact_tangent<false>), hard_exponent},
      {UNARY(asinh, mpc_asinh), similar_parts},
      {UNARY(acosh, mpc_acosh), similar_parts},
      {UNARY(atanh, mpc_atanh), similar_parts},
  };
  return functions;
}

}  // namespace ingot::test
