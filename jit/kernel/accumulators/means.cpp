// Means. They take the sum's steps, and change to a larger unit only where the sum overflows, so
// that no small element loses a bit without need.
#include <cmath>

#include "jit/kernel/accumulators/accumulators.hpp"
#include "jit/kernel/accumulators/complex.hpp"
#include "jit/kernel/accumulators/pairs.hpp"

namespace ingot::math {
namespace {

using ir::Builder;
using jit::Accumulator;
using UpdateInput = Accumulator::UpdateInput;
using Block = Accumulator::Block;

// A summary is a pair, the power of two that is its unit and, if any are skipped, the count. An
// overflow in any step of a pair leaves its low part not finite for good.
constexpr std::size_t low_field = 1;
constexpr std::size_t unit_field = 2;
constexpr std::size_t count_field = 3;

// In this unit, a block sums to at most half of the greatest number.
constexpr double retry_unit = 2 * jit::block_length;

// The elements that are skipped. A mask's are fed as zeros, and a second feed counts the others.
enum class Skipped : std::uint8_t { none, nans, masked };

// State: the pair and, if any are skipped, the count.
Accumulator::Fold sum_in(double unit, Type type, Skipped skipped) {
  const bool skips = skipped != Skipped::none;
  return {
      .start =
          [=](Builder& b) {
            Values state{b.real(type, 0), b.real(type, 0)};
            if (skips) state.push_back(b.integer(Type::i32, 0));
            return state;
          },
      .update =
          [=](const UpdateInput& step) {
            const Value x = step.feeds[0];
            const Value term = skipped == Skipped::nans ? zero_if_nan(x) : x;
            Values next = state_of(pair_at(step.state) + (unit == 1 ? term : term * (1 / unit)));
            if (skipped == Skipped::nans)
              next.push_back(step.state[2] + from_mask(x == x, Type::i32));
            if (skipped == Skipped::masked) next.push_back(step.state[2] + step.feeds[1]);
            return next;
          },
      .merge =
          [=](const Values& a, const Values& b) {
            Values merged = state_of(pair_at(a) + pair_at(b));
            if (skips) merged.push_back(a[2] + b[2]);
            return merged;
          },
      .conclude =
          [=](const Block& block) {
            Values summary{block.state[0], block.state[1], constant(block.state[0], unit)};
            if (skips) summary.push_back(convert(block.state[2], Type::i64));
            return summary;
          },
  };
}

// Two halves cannot overflow. The unit at most doubles with each level of the tree, so it is
// finite.
Values merge_sums(const Values& a, const Values& b) {
  const Pair plain = pair_at(a) + pair_at(b);
  const Value larger = max(a[unit_field], b[unit_field]);
  const Value rescales = (larger > 1) | !is_finite(plain.lo);
  Values merged = larger.builder->when(rescales, Values{plain.hi, plain.lo, larger}, [&] {
    const Value unit = larger + larger;
    const Pair first = scaled(pair_at(a), a[unit_field] / unit);
    const Pair total = first + scaled(pair_at(b), b[unit_field] / unit);
    return Values{total.hi, total.lo, unit};
  });
  if (a.size() > count_field) merged.push_back(a[count_field] + b[count_field]);
  return merged;
}

Value divided(const Values& summary, Value count, DType result) {
  const Pair total = pair_at(summary);
  const Value unit = summary[unit_field];
  // Adding the two parts of the pair can overflow too.
  const Value fits = is_finite(total.hi + total.lo);
  const Pair dividend = settled(scaled(total, select(fits, constant(unit, 1), 0.5)));
  const Value quotient = round_pair(dividend / count_pair(count, unit.type()), result);
  return quotient * select(fits, unit, unit + unit);
}

Accumulator mean_without(DType input, Skipped skipped) {
  const Type type = compute_type(input);
  const bool skips = skipped != Skipped::none;
  return {
      .family = skipped == Skipped::nans ? "nanmean" : "mean",
      .feed = [](const Values& x) { return x; },
      .passes = {sum_in(1, type, skipped)},
      .retry = Accumulator::Retry{low_field, sum_in(retry_unit, type, skipped)},
      .merge = merge_sums,
      .finish =
          [=](const Values& summary, Value count) {
            return divided(summary, skips ? summary[count_field] : count, input);
          },
      .result = input,
  };
}

}  // namespace

Accumulator mean(DType input, Nans nans) {
  if (is_complex(input)) return of_parts(mean(real_type(input), nans), Join::pair, nans);
  return mean_without(input, nans == Nans::skip ? Skipped::nans : Skipped::none);
}

Accumulator masked_mean(DType input) {
  if (is_complex(input)) return of_parts(masked_mean(real_type(input)), Join::pair);
  Accumulator accumulator = mean_without(input, Skipped::masked);
  accumulator.feed = [](const Values& x) {
    return Values{select(x[1], x[0], 0), from_mask(x[1], Type::i32)};
  };
  return accumulator;
}

Accumulator scaled_mean(DType input, Statistic part) {
  // A smaller mean is lost in the rounding of the greatest number. A larger one absorbs every
  // element whose quarter is inexact, so that scaling changes no deviation's digits.
  const double large = std::ldexp(1.0, format_of(input).max_exponent / 2);
  Accumulator accumulator = mean(input, Nans::propagate);
  accumulator.finish = [=](const Values& summary, Value count) {
    const Value centre = divided(summary, count, input);
    const Value scale = select(abs(centre) < large, constant(centre, 1), 0.25);
    return part == Statistic::scale ? scale : centre * scale;
  };
  return accumulator;
}

}  // namespace ingot::math
