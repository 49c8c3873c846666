// Products. A floating one keeps its exponent apart, since in a parallel order a part can overflow
// though no running product does, and 0 times that infinity would be NaN.
#include "jit/kernel/accumulators/accumulators.hpp"
#include "jit/math/complex/number.hpp"
#include "jit/math/formats.hpp"

namespace ingot::math {
namespace {

using ir::Builder;
using jit::Accumulator;

Values multiply_states(const Values& a, const Values& b) { return {a[0] * b[0]}; }

Accumulator integer_product(DType input, DType result) {
  return {
      .feed = [=](const Values& x) { return Values{cast(x[0], input, i64)}; },
      .passes = {{
          .start = [](Builder& b) { return Values{b.index(1)}; },
          .update = [](const auto& step) { return multiply_states(step.state, step.feeds); },
          .merge = multiply_states,
      }},
      .finish = [=](const Values& total, Value) { return cast(total[0], i64, result); },
      .result = result,
      .takes_any_order = true,
  };
}

// A lane or segment multiplies at most 64 mantissas between merges, which cannot underflow.
Values times(const Values& state, Value x) {
  const auto [mantissa, exponent] = frexp(x);
  return {state[0] * mantissa, state[1] + convert(exponent, Type::i64)};
}

Values merge(const Values& a, const Values& b) {
  return times(times({constant(a[0], 1), a[1] + b[1]}, a[0]), b[0]);
}

Value scaled_back(Value mantissa, Value exponent) {
  const Value near = max(min(exponent, 1 << 20), -(1 << 20));
  return ldexp(mantissa, convert(near, bits_type(mantissa.type())));
}

// A complex state is two parts and their one exponent. This brings the larger into [0.5, 1).
Values normalised(const Values& z) {
  const Complex size{abs(z[0]), abs(z[1])};
  const Value exponent = frexp(select(size.re < size.im, size.im, size.re)).exponent;
  return {ldexp(z[0], -exponent), ldexp(z[1], -exponent), z[2] + convert(exponent, Type::i64)};
}

Values multiplied(const Values& a, const Values& b) {
  const Complex product = Complex{a[0], a[1]} * Complex{b[0], b[1]};
  return {product.re, product.im, a[2] + b[2]};
}

// Multiplying by 1 + 0i would change a zero's sign, and put a NaN beside an infinity. So where
// `tested` is that number, the result is `other`.
Values unless_one(const Values& tested, const Values& other, Values product) {
  const Value has_one = tested[0] == 1;
  const Value has_zero = to_bits(tested[1]) == 0;
  const Value is_unscaled = tested[2] == 0;
  const Value is_one = has_one & has_zero & is_unscaled;
  for (std::size_t i = 0; i < product.size(); ++i)
    product[i] = select(is_one, other[i], product[i]);
  return product;
}

Accumulator complex_product(DType input) {
  const Type type = compute_type(real_type(input));
  return {
      .feed = [](const Values& x) { return Values{part(x[0], 0), part(x[0], 1)}; },
      .passes = {{
          .start = [=](Builder& b) { return Values{b.real(type, 1), b.real(type, 0), b.index(0)}; },
          .update =
              [](const Accumulator::UpdateInput& step) {
                const Values z{step.feeds[0], step.feeds[1], constant(step.state[2], 0)};
                const Values factor = normalised(z);
                return unless_one(z, step.state,
                                  unless_one(step.state, factor, multiplied(step.state, factor)));
              },
          .merge =
              [](const Values& a, const Values& b) {
                const Values first = normalised(a);
                return unless_one(b, a, unless_one(a, b, multiplied(first, normalised(b))));
              },
      }},
      .finish =
          [](const Values& total, Value) {
            return pair({scaled_back(total[0], total[2]), scaled_back(total[1], total[2])});
          },
      .result = input,
  };
}

}  // namespace

Accumulator product(DType input, DType result) {
  if (is_complex(input)) return complex_product(input);
  if (!is_floating(input)) return integer_product(input, result);
  const Type type = compute_type(input);
  return {
      .feed = [](const Values& x) { return x; },
      .passes = {{
          .start = [=](Builder& b) { return Values{b.real(type, 1), b.index(0)}; },
          .update = [](const auto& step) { return times(step.state, step.feeds[0]); },
          .merge = merge,
      }},
      .finish = [=](const Values& total,
                    Value) { return narrow(input, scaled_back(total[0], total[1])); },
      .result = input,
  };
}

}  // namespace ingot::math
