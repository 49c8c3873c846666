#include "jit/math/exponential.hpp"

#include <numbers>

#include "jit/math/coefficients.hpp"

namespace ingot::math {
namespace {

// With the bias folded in, the low bits of a shifted k are the exponent field of 2^k.
double biased_shift(Value model) {
  return rounding_shift(model) + format_of(model.type()).max_exponent;
}

Exponent exponent_for_exp(Value x) { return Exponent::nearest(x, part(x, coefficients::log2_e)); }

/// x - k log(2), with the leading part exact.
Pair reduced(Value x, Value k) {
  return {fma(k, -part(x, coefficients::ln2, 0), x), k * -part(x, coefficients::ln2, 1)};
}

/// e^r for |r| <= log(2) / 2 and a tiny `r.lo`.
Pair precise_fraction(Pair r) {
  const Pair quadratic = fma_pair(r.hi, r.hi * 0.5, r.hi);
  const Value cube = r.hi * r.hi * r.hi;
  const Value rest = fma(cube, polynomial(r.hi, coefficients::expm1_series), quadratic.lo);
  const Pair sum = fast_two_sum(constant(r.hi, 1), quadratic.hi);
  return {sum.hi, fma(r.lo, sum.hi + rest, sum.lo) + rest};
}

}  // namespace

Exponent Exponent::nearest(Value x, double factor) {
  return Exponent(factor == 1 ? x + biased_shift(x) : fma(x, factor, biased_shift(x)));
}

Value Exponent::real() const { return shifted_ - biased_shift(shifted_); }

Value Exponent::power(int offset) const {
  const Type type = shifted_.type();
  return bitcast((to_bits(shifted_) + offset) << format_of(type).fraction_bits, type);
}

Value Exponent::scale_widely(Value x, Value argument) const {
  const Exponent half = nearest(real(), 0.5);
  const Value product = x * half.power() * Exponent(shifted_ - half.real()).power();
  const double limit = 1.5 * normal_exp_limit(x);
  return select(argument > limit, infinity, select(argument < -limit, 0, product));
}

Scaled<Value> scaled_exp(Value x) {
  const Exponent k = exponent_for_exp(x);
  const Value r = fma(k.real(), -part(x, coefficients::ln2, 1), reduced(x, k.real()).hi);
  return {fma(fma(polynomial(r, coefficients::exp_series), r, 1), r, 1), k};
}

Scaled<Value> scaled_exp2(Value x) {
  const Exponent k = Exponent::nearest(x, 1);
  const Value r = x - k.real();
  return {fma(polynomial(r, coefficients::exp2_series, 2), r, 1), k};
}

Scaled<Pair> precise_exp(Value x) {
  const Exponent k = exponent_for_exp(x);
  return {precise_fraction(reduced(x, k.real())), k};
}

Scaled<Pair> precise_exp(Pair x) {
  const Exponent k = exponent_for_exp(x.hi);
  const Value low = fma(k.real(), -part(x.hi, coefficients::ln2, 1), x.lo);
  return {precise_fraction({reduced(x.hi, k.real()).hi, low}), k};
}

Value exp(Value x) {
  const Scaled<Value> e = scaled_exp(x);
  return x.builder->when(abs(x) > normal_exp_limit(x), e.fraction * e.k.power(),
                         [&] { return e.k.scale_widely(e.fraction, x); });
}

Value exp2(Value x) {
  const Scaled<Value> e = scaled_exp2(x);
  return x.builder->when(abs(x) > -format_of(x.type()).min_exponent(), e.fraction * e.k.power(),
                         [&] { return e.k.scale_widely(e.fraction, x * std::numbers::ln2); });
}

Value expm1(Value x) {
  // Past these bounds the result is -1 or infinite. A NaN in second place passes through.
  const auto [fraction, k] = precise_exp(min(by_type(x, 88.9, 709.9), max(-40, x)));
  // Working on half the result lets k be one above the greatest exponent.
  const Value half_scale = k.power(-1);
  const Pair leading = two_sum(fraction.hi * half_scale, constant(x, -0.5));
  const Value half = leading.hi + fma(fraction.lo, half_scale, leading.lo);
  return select(abs(x) < by_type(x, 0x1p-25, 0x1p-54), x, half + half);
}

Value sigmoid(Value x) {
  const Value small = exp(-abs(x));
  return select(x < 0, small, 1) / (1 + small);
}

}  // namespace ingot::math
