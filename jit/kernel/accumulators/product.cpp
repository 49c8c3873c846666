// Products. A floating one keeps its exponent apart, since in a parallel order a part can overflow
// though no running product does, and 0 times that infinity would be NaN.
#include "jit/kernel/accumulators/accumulators.hpp"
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

}  // namespace

Accumulator product(DType input, DType result) {
  if (!is_floating(input)) return integer_product(input, result);
  const Type type = compute_type(input);
  return {
      .feed = [](const Values& x) { return x; },
      .passes = {{
          .start = [=](Builder& b) { return Values{b.real(type, 1), b.index(0)}; },
          .update = [](const auto& step) { return times(step.state, step.feeds[0]); },
          .merge = merge,
      }},
      .finish =
          [=](const Values& total, Value) {
            const Value exponent = max(min(total[1], 1 << 20), -(1 << 20));
            return narrow(input, ldexp(total[0], convert(exponent, bits_type(type))));
          },
      .result = input,
  };
}

}  // namespace ingot::math
