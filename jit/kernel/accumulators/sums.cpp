// Sums and dot products.
#include "jit/kernel/accumulators/accumulators.hpp"
#include "jit/kernel/accumulators/complex.hpp"
#include "jit/kernel/accumulators/pairs.hpp"
#include "jit/math/complex/number.hpp"

namespace ingot::math {
namespace {

using ir::Builder;
using jit::Accumulator;
using UpdateInput = Accumulator::UpdateInput;
using Block = Accumulator::Block;

Values add_states(const Values& a, const Values& b) { return {a[0] + b[0]}; }
Values add_pairs(const Values& a, const Values& b) { return state_of(pair_at(a) + pair_at(b)); }
Values unchanged(const Values& operands) { return operands; }

// Lanes as wide as `lane`; i32 suffices where one block cannot overflow it.
Accumulator integer_sum(DType input, DType lane, DType result) {
  return {
      .feed = [=](const Values& x) { return Values{cast(x[0], input, lane)}; },
      .passes = {{
          .start = [=](Builder& b) { return Values{b.integer(compute_type(lane), 0)}; },
          .update = [](const UpdateInput& step) { return add_states(step.state, step.feeds); },
          .merge = add_states,
          .conclude = [](const Block& block) { return Values{convert(block.state[0], Type::i64)}; },
      }},
      .finish = [=](const Values& total, Value) { return cast(total[0], i64, result); },
      .result = result,
      .takes_any_order = true,
  };
}

Accumulator compensated_sum(DType input, double zero) {
  const Type type = compute_type(input);
  return {
      .feed = unchanged,
      .passes = {{
          .start = [=](Builder& b) { return Values{b.real(type, zero), b.real(type, 0)}; },
          .update =
              [](const UpdateInput& step) { return state_of(pair_at(step.state) + step.feeds[0]); },
          .merge = add_pairs,
      }},
      .finish = [=](const Values& total, Value) { return round_pair(pair_at(total), input); },
      .result = input,
  };
}

// Each part of the result takes two exact products for each term.
Accumulator complex_dot(DType input) {
  Accumulator accumulator = of_parts(compensated_sum(real_type(input), 0.0), Join::pair);
  accumulator.feed = [](const Values& x) {
    const Complex a = parts(x[0]), b = parts(x[1]);
    return Values{a.re, b.re, -a.im, b.im, a.re, b.im, a.im, b.re};
  };
  accumulator.passes[0].update = [](const UpdateInput& step) {
    const Pair first = pair_at(step.state) + two_product(step.feeds[0], step.feeds[1]);
    return state_of(first + two_product(step.feeds[2], step.feeds[3]));
  };
  return accumulator;
}

// The summary has a compensated pair for each part.
Accumulator complex_matrix_product(DType input) {
  const DType real = real_type(input);
  return {
      .feed = unchanged,
      .passes = {{
          .start = [=](Builder& b) { return Values{b.real(compute_type(input), 0)}; },
          .update =
              [](const UpdateInput& step) {
                const Complex a = parts(step.feeds[0]), b = parts(step.feeds[1]);
                const Complex sum = parts(step.state[0]);
                const Complex half{fma(a.re, b.re, sum.re), fma(a.re, b.im, sum.im)};
                return Values{pair({fma(-a.im, b.im, half.re), fma(a.im, b.re, half.im)})};
              },
          .merge = add_states,
          .conclude =
              [](const Block& block) {
                const Complex total = parts(block.state[0]);
                const Value zero = constant(total.re, 0);
                return Values{total.re, zero, total.im, zero};
              },
      }},
      .merge =
          [](const Values& a, const Values& b) {
            const Pair re = pair_at(a) + pair_at(b), im = pair_at(a, 2) + pair_at(b, 2);
            return Values{re.hi, re.lo, im.hi, im.lo};
          },
      .finish =
          [=](const Values& total, Value) {
            return pair({round_pair(pair_at(total), real), round_pair(pair_at(total, 2), real)});
          },
      .result = input,
  };
}

}  // namespace

Accumulator sum(DType input, DType result, Nans nans) {
  if (is_complex(input))
    return of_parts(sum(real_type(input), real_type(result), nans), Join::pair, nans);
  if (!is_floating(input)) return integer_sum(input, size_of(input) <= 2 ? i32 : i64, result);
  Accumulator accumulator = compensated_sum(input, 0.0);
  if (nans == Nans::skip) {
    accumulator.feed = [](const Values& x) { return Values{zero_if_nan(x[0])}; };
  }
  return accumulator;
}

Accumulator running_sum(DType input, DType result) {
  if (is_complex(input))
    return of_parts(running_sum(real_type(input), real_type(result)), Join::pair);
  // -0 is the identity that leaves a leading -0 as it is.
  return is_floating(input) ? compensated_sum(input, -0.0) : integer_sum(input, i64, result);
}

Accumulator dot(DType input) {
  if (is_complex(input)) return complex_dot(input);
  if (!is_floating(input)) {
    Accumulator accumulator = integer_sum(input, i64, input);
    accumulator.feed = [=](const Values& x) {
      const Value a = cast(x[0], input, i64);
      return Values{a * cast(x[1], input, i64)};
    };
    return accumulator;
  }
  Accumulator accumulator = compensated_sum(input, 0.0);
  accumulator.passes[0].update = [](const UpdateInput& step) {
    return state_of(pair_at(step.state) + two_product(step.feeds[0], step.feeds[1]));
  };
  return accumulator;
}

Accumulator matrix_product(DType input, DType result) {
  if (is_complex(input)) return complex_matrix_product(input);
  const bool is_logical = input == boolean;
  const Type type = is_logical ? Type::i32 : compute_type(input);
  const auto add = [=](const Values& a, const Values& b) {
    return Values{is_logical ? a[0] | b[0] : a[0] + b[0]};
  };
  Accumulator accumulator{
      .feed =
          [=](const Values& x) {
            return is_logical ? Values{from_mask(x[0], type), from_mask(x[1], type)} : x;
          },
      .passes = {{
          .start = [=](Builder& b) { return Values{b.integer(type, 0)}; },
          .update =
              [=](const UpdateInput& step) {
                const Value a = step.feeds[0], b = step.feeds[1];
                if (is_real(type)) return Values{fma(a, b, step.state[0])};
                return add(step.state, {is_logical ? a & b : a * b});
              },
          .merge = add,
      }},
      .finish = [=](const Values& total,
                    Value) { return is_logical ? total[0] != 0 : narrow(result, total[0]); },
      .result = result,
  };
  if (!is_real(type)) return accumulator;
  accumulator.passes[0].conclude = [](const Block& block) {
    return Values{block.state[0], constant(block.state[0], 0)};
  };
  accumulator.merge = add_pairs;
  accumulator.finish = [=](const Values& total, Value) {
    return round_pair(pair_at(total), result);
  };
  return accumulator;
}

}  // namespace ingot::math
