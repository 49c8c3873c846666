// Variance and norm. A first pass over a block, in cache, finds a power of two that brings its
// deviations below 4; the second sums their squares, which then neither overflow nor underflow.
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

// A sum of squares starts here, above any one square, so that each addition's error is one FMA.
constexpr double bias = 64;

// The root of any count is below 2 to this power.
constexpr int half_count_bits = 32;

Pair add_square(Pair total, Value x) {
  const Value hi = fma(x, x, total.hi);
  return {hi, total.lo + fma(x, x, total.hi - hi)};
}

Pair unbiased(Pair total) { return {total.hi - bias, total.lo}; }

// The k for which reach / 2^k is in [2, 4), as far as 2^-k is a normal number.
Value scale_exponent(Value reach) {
  const Format format = format_of(reach.type());
  return min(max(exponent_of(reach), format.min_exponent()), format.max_exponent) - 1;
}

// 2^(from - to) for from <= to, or 0 if that is not a normal number.
Value rescaling(Value from, Value to, Type type) {
  return power_of_two(max(from - to, format_of(type).min_exponent() - 1));
}

double least_normal(Type type) { return std::ldexp(1.0, format_of(type).min_exponent()); }

// No one power of two brings subnormal numbers near 1, so their squares are summed with about the
// precision that they have themselves. A row that is to be lifted needs more, and `boosts` such
// blocks by this factor first.
Value boost_for(Value reach) {
  const double boost = std::ldexp(1.0, format_of(reach.type()).fraction_bits + 1);
  return select(reach < least_normal(reach.type()), boost, constant(reach, 1));
}

Value round_scaled(Pair pair, Value exponent, DType dtype) {
  const Value rounded = is_half(dtype) ? round_to_odd(settled(pair)) : round_pair(pair, dtype);
  return narrow(dtype, ldexp(rounded, exponent));
}

// Of `count` elements, in units of 2^exponent: their mean is pivot + offset, and `squares` is the
// sum of their squared deviations from it.
struct Moments {
  Value count;
  Value exponent;
  Value pivot;
  Pair offset;
  Pair squares;

  static Moments from(const Values& s) { return {s[0], s[1], s[2], pair_at(s, 3), pair_at(s, 5)}; }
  Values state() const {
    return {count, exponent, pivot, offset.hi, offset.lo, squares.hi, squares.lo};
  }

  Moments in_units(Value larger) const {
    const Value factor = rescaling(exponent, larger, pivot.type());
    return {count, larger, pivot * factor, scaled(offset, factor),
            scaled(scaled(squares, factor), factor)};
  }
};

// Chan, Golub and LeVeque's update, in pairs.
Values merge_moments(const Values& first, const Values& second) {
  const Value exponent = max(first[1], second[1]);
  const Moments a = Moments::from(first).in_units(exponent);
  const Moments b = Moments::from(second).in_units(exponent);
  const Type type = a.pivot.type();
  const Value count = a.count + b.count;
  const Value pivot = select(a.count == 0, b.pivot, a.pivot);
  const Pair apart = two_sum(b.pivot, -pivot);
  const Pair delta = normalized(apart + (b.offset - a.offset));
  const Pair weight = count_pair(b.count, type);
  const Pair shift = delta * (weight / count_pair(max(count, 1), type));
  const Pair between = delta * shift;
  const Pair within = a.squares + b.squares;
  return Moments{count, exponent, pivot, normalized(a.offset + shift),
                 normalized(within + between * count_pair(a.count, type))}
      .state();
}

// State: (least, greatest), then the count if NaNs are skipped.
// Conclusion: (count, exponent, scale, scaled pivot), then the boost if there is one.
Accumulator::Fold find_pivot(Type type, Nans nans, bool boosts) {
  const bool skips = nans == Nans::skip;
  return {
      .start =
          [=](Builder& b) {
            Values state{b.real(type, infinity), b.real(type, -infinity)};
            if (skips) state.push_back(b.integer(Type::i32, 0));
            return state;
          },
      .update =
          [=](const UpdateInput& step) {
            const Value x = step.feeds[0];
            const Values& s = step.state;
            Values next{min(x, s[0]), max(x, s[1])};
            if (skips) next.push_back(s[2] + from_mask(x == x, Type::i32));
            return next;
          },
      .merge =
          [=](const Values& a, const Values& b) {
            Values merged{min(a[0], b[0]), max(a[1], b[1])};
            if (skips) merged.push_back(a[2] + b[2]);
            return merged;
          },
      .conclude =
          [=](const Block& block) {
            const Value count = skips ? block.state[2] : block.length;
            Value least = select(count == 0, 0, block.state[0]);
            Value greatest = select(count == 0, 0, block.state[1]);
            const Value boost = boost_for(max(abs(least), abs(greatest)));
            if (boosts) {
              least = least * boost;
              greatest = greatest * boost;
            }
            const Value nearest = min(max(least, 0), greatest);
            const Value furthest = max(abs(least), abs(greatest));
            // Either pivot leaves every deviation exact (Sterbenz), and under twice the range. So
            // at most 13 bits cancel, which a pair can spare.
            const Value pivot = select(furthest <= abs(nearest + nearest), nearest, 0);
            // The floor keeps the scaled pivot finite when all the elements are equal.
            const double last_place = std::ldexp(1.0, -format_of(type).fraction_bits - 2);
            const Value exponent =
                scale_exponent(max(furthest - abs(pivot), furthest * last_place));
            const Value scale = power_of_two(-exponent);
            if (!boosts) return Values{count, exponent, scale, pivot * scale};
            return Values{count, exponent - exponent_of(boost), scale, pivot * scale, boost};
          },
  };
}

// A sum of deviations starts here, and so keeps one exponent over a lane.
constexpr double drift_bias = 1536;

Values add_deviation(const UpdateInput& step, Nans nans, bool boosts) {
  const Value x = boosts ? step.feeds[0] * step.context[4] : step.feeds[0];
  Value deviation = fma(x, step.context[2], -step.context[3]);
  if (nans == Nans::skip) deviation = select(is_nan(x), 0, deviation);
  const Pair squares = add_square(pair_at(step.state), deviation);
  const Pair drift = fast_two_sum(step.state[2], deviation);
  return {squares.hi, squares.lo, drift.hi, step.state[3] + drift.lo};
}

// State: the biased sums of the squared deviations from the pivot, and of the deviations.
Accumulator::Fold sum_deviations(Type type, Nans nans, bool boosts) {
  return {
      .start =
          [=](Builder& b) {
            return Values{b.real(type, bias), b.real(type, 0), b.real(type, drift_bias),
                          b.real(type, 0)};
          },
      .update = [=](const UpdateInput& step) { return add_deviation(step, nans, boosts); },
      .merge =
          [](const Values& a, const Values& b) {
            const Pair squares = pair_at(a) + unbiased(pair_at(b));
            // Half a block sums to at most 2048, so its bias comes off exactly.
            const Pair drift = pair_at(a, 2) + Pair{b[2] - drift_bias, b[3]};
            return Values{squares.hi, squares.lo, drift.hi, drift.lo};
          },
      .conclude =
          [=](const Block& block) {
            const Value count = block.context[0];
            const Pair drift =
                normalized(pair_at(block.state, 2) + constant(block.state[2], -drift_bias));
            const Pair offset = drift / Pair{convert(max(count, 1), type), constant(drift.hi, 0)};
            const Pair about_pivot = normalized(unbiased(pair_at(block.state)));
            return Moments{convert(count, Type::i64), block.context[1], block.context[3], offset,
                           normalized(about_pivot - offset * drift)}
                .state();
          },
  };
}

Pair at_least_zero(Pair pair) {
  const Value negative = pair.hi < 0;
  return {select(negative, 0, pair.hi), select(negative, 0, pair.lo)};
}

// In units of 4^exponent.
Pair variance_of(const Moments& moments, Value correction, Nans nans) {
  const Value subtracted = -correction;
  Pair freedom =
      at_least_zero(normalized(count_pair(moments.count, correction.type()) + subtracted));
  if (nans == Nans::skip) {  // as NumPy's nanvar, where its var gives infinity
    freedom.hi = select(freedom.hi == 0, quiet_nan(freedom.hi), freedom.hi);
  }
  return at_least_zero(moments.squares) / freedom;
}

// Without a finish.
Accumulator accumulate_moments(std::string_view family, DType input, Nans nans, bool boosts) {
  const Type type = compute_type(input);
  return {
      .family = family,
      .feed = [](const Values& x) { return x; },
      .passes = {find_pivot(type, nans, boosts), sum_deviations(type, nans, boosts)},
      .merge = merge_moments,
      .result = input,
  };
}

// The summary is the sum of squares as a pair, in units of 4^exponent, and that exponent.
Accumulator accumulate_squares(DType input, bool boosts) {
  const Type type = compute_type(input);
  const Accumulator::Fold find_reach{
      .start = [=](Builder& b) { return Values{b.real(type, 0)}; },
      .update =
          [](const UpdateInput& step) { return Values{max(abs(step.feeds[0]), step.state[0])}; },
      .merge = [](const Values& a, const Values& b) { return Values{max(a[0], b[0])}; },
      .conclude =
          [=](const Block& block) {
            const Value reach = block.state[0];
            const Value boost = boost_for(reach);
            const Value exponent = scale_exponent(boosts ? reach * boost : reach);
            const Value scale = power_of_two(-exponent);
            if (!boosts) return Values{exponent, scale};
            return Values{exponent - exponent_of(boost), scale, boost};
          },
  };
  const Accumulator::Fold sum_squares{
      .start = [=](Builder& b) { return Values{b.real(type, bias), b.real(type, 0)}; },
      .update =
          [=](const UpdateInput& step) {
            const Value x = boosts ? step.feeds[0] * step.context[2] : step.feeds[0];
            return state_of(add_square(pair_at(step.state), x * step.context[1]));
          },
      .merge = [](const Values& a,
                  const Values& b) { return state_of(pair_at(a) + unbiased(pair_at(b))); },
      .conclude =
          [](const Block& block) {
            const Pair squares = settled(unbiased(pair_at(block.state)));
            return Values{squares.hi, squares.lo, block.context[0]};
          },
  };
  return {
      .family = boosts ? "boosted squares" : "squares",
      .feed = [](const Values& x) { return x; },
      .passes = {find_reach, sum_squares},
      .merge =
          [=](const Values& a, const Values& b) {
            const Value exponent = max(a[2], b[2]);
            const auto in_units = [&](const Values& part) {
              const Value factor = rescaling(part[2], exponent, type);
              return scaled(scaled(pair_at(part), factor), factor);
            };
            const Pair first = in_units(a);
            const Pair squares = first + in_units(b);
            return Values{squares.hi, squares.lo, exponent};
          },
      .finish = [=](const Values& total,
                    Value) { return round_scaled(sqrt(settled(pair_at(total))), total[2], input); },
      .result = input,
  };
}

Value round_variance(const Moments& moments, Pair ratio, DType dtype, bool take_root) {
  return take_root ? round_scaled(sqrt(ratio), moments.exponent, dtype)
                   : round_scaled(ratio, moments.exponent << 1, dtype);
}

}  // namespace

Accumulator variance(DType input, Nans nans, int correction, bool take_root) {
  if (is_complex(input)) {
    return of_parts(variance(real_type(input), nans, correction, take_root),
                    take_root ? Join::hypot : Join::sum, nans);
  }
  Accumulator accumulator =
      accumulate_moments(nans == Nans::skip ? "nanmoments" : "moments", input, nans, false);
  accumulator.finish = [=](const Values& summary, Value count) {
    const Moments moments = Moments::from(summary);
    const Value subtracted = count.builder->argument(compute_type(input), correction);
    return round_variance(moments, variance_of(moments, subtracted, nans), input, take_root);
  };
  return accumulator;
}

// What is left out is fed as NaN. A NaN that counts is fed as infinity, which gives NaN too.
Accumulator masked_variance(DType input, int correction, bool take_root) {
  if (is_complex(input)) {
    return of_parts(masked_variance(real_type(input), correction, take_root),
                    take_root ? Join::hypot : Join::sum);
  }
  Accumulator accumulator = accumulate_moments("nanmoments", input, Nans::skip, false);
  accumulator.feed = [](const Values& x) {
    const Value counted = select(is_nan(x[0]), infinity, x[0]);
    return Values{select(x[1], counted, quiet_nan(counted))};
  };
  accumulator.finish = [=](const Values& summary, Value count) {
    const Moments moments = Moments::from(summary);
    const Value subtracted = count.builder->argument(compute_type(input), correction);
    const Pair ratio = variance_of(moments, subtracted, Nans::propagate);
    const Value result = round_variance(moments, ratio, input, take_root);
    const Value nothing = quiet_nan(result);
    return select(moments.count == 0, nothing, result);
  };
  return accumulator;
}

Accumulator norm(DType input) {
  if (is_complex(input)) return of_parts(norm(real_type(input)), Join::hypot);
  return accumulate_squares(input, false);
}

int lift_of(DType input) { return format_of(input).fraction_bits + 2 + half_count_bits; }

Accumulator scaled_norm(DType input, bool lifts, Statistic part) {
  // A norm is below 2^(exponent + headroom). What is left of a huge row is still so large that an
  // element which underflows in the scaling would have given zero anyway.
  const int headroom = half_count_bits + 2;
  const int huge = format_of(input).max_exponent - headroom;
  Accumulator accumulator = accumulate_squares(input, lifts);
  accumulator.finish = [=](const Values& total, Value count) {
    const Pair root = sqrt(settled(pair_at(total)));
    const Value exponent = total[2];
    Value shift = select(exponent <= huge, constant(exponent, 0), -headroom);
    if (lifts) {
      const Type type = compute_type(input);
      const Value least = sqrt(convert(count, type)) * least_normal(type);
      shift = select(round_scaled(root, exponent, input) < least, lift_of(input), shift);
    }
    return part == Statistic::scale ? power_of_two(shift)
                                    : round_scaled(root, exponent + shift, input);
  };
  return accumulator;
}

Accumulator lifted_moments(DType input, Statistic part) {
  Accumulator accumulator = accumulate_moments("boosted moments", input, Nans::propagate, true);
  accumulator.finish = [=](const Values& summary, Value) {
    const Moments moments = Moments::from(summary);
    const Pair root = sqrt(variance_of(moments, constant(moments.pivot, 0), Nans::propagate));
    const Value is_tiny =
        round_scaled(root, moments.exponent, input) < least_normal(compute_type(input));
    const Value shift = select(is_tiny, lift_of(input), constant(moments.exponent, 0));
    if (part == Statistic::scale) return power_of_two(shift);
    return round_scaled(part == Statistic::mean ? moments.offset + moments.pivot : root,
                        moments.exponent + shift, input);
  };
  return accumulator;
}

}  // namespace ingot::math
