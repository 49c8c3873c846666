#include "jit/math/polynomial.hpp"

#include <algorithm>

namespace ingot::math {
namespace {

std::span<const double> numbers_for(Value model, const Numbers& numbers) {
  return by_type<std::span<const double>>(model, numbers.for_f32, numbers.for_f64);
}

Value estrin(Value x, std::span<const double> coefficients) {
  Values terms;
  for (const double coefficient : coefficients) terms.push_back(constant(x, coefficient));
  for (Value power = x; terms.size() > 1; power = power * power) {
    Values merged;
    for (std::size_t i = 0; i < terms.size(); i += 2) {
      merged.push_back(i + 1 < terms.size() ? fma(terms[i + 1], power, terms[i]) : terms[i]);
    }
    terms = std::move(merged);
  }
  return terms[0];
}

}  // namespace

double part(Value model, const Numbers& constant, std::size_t index) {
  return numbers_for(model, constant)[index];
}

Pair constant_pair(Value model, const Numbers& parts) {
  return {constant(model, part(model, parts, 0)), constant(model, part(model, parts, 1))};
}

Value polynomial(Value x, const Numbers& coefficients, std::size_t serial_terms) {
  const std::span<const double> all = numbers_for(x, coefficients);
  // Estrin's scheme shortens nothing below four terms.
  const std::size_t serial = all.size() < serial_terms + 4 ? all.size() - 1 : serial_terms;
  Value sum = estrin(x, all.subspan(serial));
  for (std::size_t i = serial; i-- > 0;) sum = fma(sum, x, all[i]);
  return sum;
}

Pair fma_pair(Value a, Value b, Value c) {
  const Value sum = fma(a, b, c);
  return {sum, fma(a, b, c - sum)};
}

Pair add_multiple(Value k, Pair unit, Pair rest) {
  const Value sum = fma(k, unit.hi, rest.hi);
  const Value error = fma(k, unit.hi, -sum) + rest.hi;
  return {sum, error + fma(k, unit.lo, rest.lo)};
}

Value flip_sign(Value x, Value flip) {
  const Value sign = flip & sign_mask(x.type());
  return bitcast(to_bits(x) ^ sign, x.type());
}

}  // namespace ingot::math
