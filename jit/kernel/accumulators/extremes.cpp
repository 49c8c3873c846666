// Minima, maxima and their positions. All look for the least *key*, an order-preserving or
// order-reversing image of the element that compares as a signed or real number.
#include "jit/kernel/accumulators/accumulators.hpp"
#include "jit/math/formats.hpp"

namespace ingot::math {
namespace {

using ir::Builder;
using jit::Accumulator;

constexpr std::int32_t nowhere = std::numeric_limits<std::int32_t>::max();

Type key_type(DType input) { return input == boolean ? Type::i32 : compute_type(input); }

// Its own inverse.
Value flipped(Value x, DType input, Extreme which) {
  if (is_floating(input)) return which == Extreme::least ? x : -x;
  const std::uint64_t unsigned_order = input == u32 || input == u64 ? sign_mask(x.type()) : 0;
  return x ^ (which == Extreme::least ? unsigned_order : ~unsigned_order);
}

std::function<Values(const Values&)> feed_numbers(DType input) {
  return [=](const Values& x) { return input == boolean ? Values{encode(boolean, x[0])} : x; };
}

Value greatest_key(Builder& builder, Type type) {
  if (is_real(type)) return builder.real(type, infinity);
  return builder.bits(type, ~std::uint64_t{0} >> (65 - bit_width(type)));
}

Value least_of(Value a, Value b, Nans nans) {
  if (!is_real(a.type())) return min(a, b);
  if (nans == Nans::propagate) return minimum(a, b);
  const Value other = select(is_nan(b), a, b);
  return select(is_nan(a), b, minimum(a, other));
}

// No key lies below that of a boolean extreme.
std::optional<jit::Verdict> verdict_of(DType input, Extreme which) {
  if (input != boolean) return std::nullopt;
  return jit::Verdict{0, which == Extreme::least ? 0 : ~1};
}

// Whether key b displaces key a: it is smaller, or the first NaN.
Value beats(Value b, Value a) {
  if (!is_real(a.type())) return b < a;
  const Value not_above = !(a <= b);
  return not_above & (a == a);
}

// States are (key, position).
Values earlier_best(const Values& a, const Values& b) {
  const Value better = beats(b[0], a[0]);
  const Value no_worse = !beats(a[0], b[0]);
  const Value takes = better | (no_worse & (b[1] < a[1]));
  return {select(takes, b[0], a[0]), select(takes, b[1], a[1])};
}

}  // namespace

Accumulator extreme(DType input, Extreme which, Nans nans) {
  const Type type = key_type(input);
  return {
      .feed = feed_numbers(input),
      .passes = {{
          .start =
              [=](Builder& b) {
                const Value key = greatest_key(b, type);
                return Values{nans == Nans::skip && is_real(type) ? quiet_nan(key) : key};
              },
          .update =
              [=](const auto& step) {
                return Values{least_of(step.state[0], flipped(step.feeds[0], input, which), nans)};
              },
          .merge = [=](const Values& a,
                       const Values& b) { return Values{least_of(a[0], b[0], nans)}; },
      }},
      .finish =
          [=](const Values& best, Value) {
            const Value x = flipped(best[0], input, which);
            return input == boolean ? x != 0 : x;
          },
      .result = input,
      .verdict = verdict_of(input, which),
      .takes_any_order = true,
      // Of real extremes, a later zero may displace an earlier one.
      .selection = is_floating(input)
                       ? std::nullopt
                       : std::optional(jit::Selection{input, which == Extreme::greatest, false}),
  };
}

Accumulator position_of_extreme(DType input, Extreme which) {
  return {
      .feed = feed_numbers(input),
      .passes = {{
          .start =
              [=](Builder& b) {
                return Values{greatest_key(b, key_type(input)), b.integer(Type::i32, nowhere)};
              },
          .update =
              [=](const auto& step) {
                const Value key = flipped(step.feeds[0], input, which);
                const Value takes = beats(key, step.state[0]);
                return Values{select(takes, key, step.state[0]),
                              select(takes, step.position, step.state[1])};
              },
          .merge = earlier_best,
          .conclude =
              [](const auto& block) {
                // If nothing beat the start, every key is the greatest, and the first one wins.
                const Value within = select(block.state[1] == nowhere, 0, block.state[1]);
                return Values{block.state[0], block.first + convert(within, Type::i64)};
              },
      }},
      .finish = [](const Values& best, Value) { return best[1]; },
      .result = i64,
      .verdict = verdict_of(input, which),
      .selection = jit::Selection{input, which == Extreme::greatest, true},
  };
}

Accumulator masked_position(DType input, Extreme which) {
  constexpr dim_t after_all = std::numeric_limits<dim_t>::max();
  Accumulator accumulator = position_of_extreme(input, which);
  accumulator.feed = [=](const Values& x) {
    const Value number = feed_numbers(input)({x[0]})[0];
    return Values{number, from_mask(x[1], Type::i32)};
  };
  Accumulator::Fold& fold = accumulator.passes[0];
  fold.update = [=](const auto& step) {
    const Value key = flipped(step.feeds[0], input, which);
    const Value is_better = beats(key, step.state[0]);
    const Value is_best = is_better | (step.state[1] == nowhere);
    const Value takes = is_best & (step.feeds[1] != 0);
    return Values{select(takes, key, step.state[0]), select(takes, step.position, step.state[1])};
  };
  fold.conclude = [](const auto& block) {
    const Value position = block.first + convert(block.state[1], Type::i64);
    return Values{block.state[0], select(block.state[1] == nowhere, after_all, position)};
  };
  accumulator.finish = [](const Values& best, Value) {
    return select(best[1] == after_all, -1, best[1]);
  };
  accumulator.selection = std::nullopt;
  return accumulator;
}

}  // namespace ingot::math
