// `arange` and `linspace`. Doubles serve for their arithmetic, except with integers that no double
// holds.
#include <algorithm>
#include <cmath>

#include "ingot/create.hpp"
#include "ingot/operators.hpp"
#include "ingot/traced_number.hpp"
#include "jit/math/division.hpp"
#include "jit/math/formats.hpp"
#include "jit/support/float_mode.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/memory/convert.hpp"
#include "runtime/ops/apply.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/parts.hpp"

namespace ingot {
namespace {

using ir::Value;
using ops::wide;
using ops::WideInteger;

// A double holds every integer up to this magnitude.
constexpr dim_t double_limit = dim_t{1} << 53;

bool exceeds_doubles(Scalar x) {
  return is_integer(x.dtype()) && (wide(x) > double_limit || wide(x) < -double_limit);
}

// The number rounded down, if i64 or u64 holds that.
std::optional<WideInteger> floor_of(Scalar x) {
  if (!is_floating(x.dtype())) return wide(x);
  const double below = std::floor(as_double(x));
  if (below >= 0 && below < 0x1p64) return static_cast<std::uint64_t>(below);
  if (below < 0 && below >= -0x1p63) return static_cast<dim_t>(below);
  return std::nullopt;
}

bool has_fraction(Scalar x) {
  return is_floating(x.dtype()) && std::floor(as_double(x)) != as_double(x);
}

std::optional<WideInteger> whole(Scalar x) { return has_fraction(x) ? std::nullopt : floor_of(x); }

bool holds_both(DType dtype, WideInteger a, WideInteger b) {
  const auto [least, greatest] = ops::limits_of(dtype);
  return std::min(a, b) >= least && std::max(a, b) <= greatest;
}

dim_t wrapped(WideInteger x) { return static_cast<dim_t>(x); }

Array counting(std::string_view operation, dim_t count) {
  graph::checked_volume(operation, {count});
  return graph::positions({count}, default_device());
}

// (i, start.hi, start.lo, step.hi, step.lo): start + i * step in pairs of f32, rounded once, which
// is as good as f64 would be and needs none.
constexpr graph::Operation ramp_in_pairs{
    .name = "ramp",
    .emit =
        [](const graph::Emission& x) {
          const Value hi = convert(x[0], ir::Type::f32);
          const math::Pair index{hi, convert(x[0] - convert(hi, ir::Type::i64), ir::Type::f32)};
          const math::Pair offset = index * math::Pair{x[3], x[4]};
          const math::Pair sum = math::Pair{x[1], x[2]} + offset;
          // Where the ramp crosses zero, only the pairs' own error is left of the two terms.
          return select(abs(sum.hi) < abs(x[1]) * 0x1p-44, 0, round_pair(sum, x.dtype));
        },
    .cost = 20,
    .needs_no_narrowing = true};

// start + i * step for each i in `index`.
Array ramp(const Array& index, double start, double step, DType dtype) {
  const double reach = std::abs(start) + std::abs(step) * static_cast<double>(index.size());
  // Outside this range, a half of some pair would overflow or be subnormal.
  const bool pairs_hold = reach < 0x1p127 && (step == 0 || std::abs(step) >= 0x1p-100);
  if (!is_floating(dtype) || dtype == f64 || !pairs_hold)
    return (index * step + start).astype(dtype);
  const auto hi = [](double x) { return static_cast<float>(x); };
  const auto lo = [&](double x) { return hi(x - hi(x)); };
  return ops::apply_typed(
      ramp_in_pairs, dtype,
      {{index, i64}, {hi(start), f32}, {lo(start), f32}, {hi(step), f32}, {lo(step), f32}});
}

// The same from half the start and half the step, for bounds whose distance overflows.
Array doubled_ramp(const Array& index, double half_start, double half_step, DType dtype) {
  return (ramp(index, half_start, half_step, f64) * 2).astype(dtype);
}

// start + i * step modulo 2^64.
Array wrapped_ramp(const Array& index, WideInteger start, WideInteger step) {
  const Array scaled = wrapped(step) == 1 ? index : index * wrapped(step);
  return wrapped(start) == 0 ? scaled : scaled + wrapped(start);
}

Array integer_range(WideInteger start, WideInteger stop, WideInteger step,
                    std::optional<DType> dtype) {
  const WideInteger count =
      std::max<WideInteger>((stop - start + step + (step > 0 ? -1 : 1)) / step, 0);
  if (count > graph::max_elements) {
    reject("arange", "{} to {} by {} overflows the limit of 2^59 elements", start, stop, step);
  }
  const Array index = counting("arange", wrapped(count));
  const Array values = wrapped_ramp(index, start, step);
  const WideInteger last = start + (count - 1) * step;
  if (count == 0 || holds_both(i64, start, last)) return values.astype(dtype.value_or(i64));
  if (holds_both(u64, start, last)) return values.astype(u64).astype(dtype.value_or(u64));
  if (!dtype) {
    reject("arange", "expected values that i64 or u64 holds, got {} to {}; give a floating type",
           start, last);
  }
  const Array is_negative =
      step > 0 ? index <= wrapped((-1 - start) / step) : index > wrapped(start / -step);
  return where(is_negative, values.astype(*dtype), values.astype(u64).astype(*dtype));
}

// stop - start, rounded once.
double distance(Scalar start, Scalar stop) {
  const std::optional<WideInteger> from = whole(start);
  const std::optional<WideInteger> to = whole(stop);
  if (!from || !to) return as_double(stop) - as_double(start);
  // In two exact parts, since the run-time library's conversion may heed the x87 unit's modes.
  const WideInteger exact = *to - *from;
  return static_cast<double>(wrapped(exact >> 32)) * 0x1p32 +
         static_cast<double>(wrapped(exact & 0xFFFFFFFF));
}

// A fraction given as a float is only as good as f32: 0.01f is a little short, so that a hundred
// steps fall short of 1. Dividing in f32, as NumPy does for float32 arguments, rounds that away. It
// must not add an element, nor count further than f32 can.
double count_in_f32(double span, double step, double count) {
  const float rounded = std::ceil(static_cast<float>(span) / static_cast<float>(step));
  return rounded >= 1 && count <= 0x1p24 ? std::min<double>(rounded, count) : count;
}

Array floating_range(Scalar start, Scalar stop, Scalar step, DType dtype) {
  const double first = as_double(start);
  const double increment = as_double(step);
  const double span = distance(start, stop);
  const bool overflows = std::isinf(span);
  const double steps =
      overflows ? (as_double(stop) / 2 - first / 2) / increment * 2 : span / increment;
  if (!std::isfinite(increment) || !std::isfinite(steps) ||
      steps > static_cast<double>(graph::max_elements)) {
    reject("arange", "expected finite bounds that span at most 2^59 steps, got {} to {} by {}",
           start, stop, step);
  }
  // `start` counts even where `steps` underflows to 0.
  const bool advances = increment > 0 ? span > 0 : span < 0;
  double count = advances ? std::max(std::ceil(steps), 1.0) : 0;
  const auto is_short_fraction = [](Scalar x) { return x.dtype() == f32 && has_fraction(x); };
  if (std::ranges::any_of(std::array{start, stop, step}, is_short_fraction)) {
    count = count_in_f32(span, increment, count);
  }
  const Array index = counting("arange", static_cast<dim_t>(count));
  if (overflows) return doubled_ramp(index, first / 2, increment / 2, dtype);
  if (is_integer(dtype) && exceeds_doubles(start) && std::abs(span) < 0x1p53 &&
      holds_both(dtype, wide(start), wide(start) + static_cast<dim_t>(span))) {
    // The values keep the sign of `start`, which so decides which way they are truncated.
    const Array offsets = first > 0 ? floor(index * increment) : ceil(index * increment);
    return (offsets.astype(i64) + wrapped(wide(start))).astype(dtype);
  }
  return ramp(index, first, increment, dtype);
}

// (i, n, d, floor(2^64 n / d)): floor(i n / d) for n < d, where i n may take 118 bits. The estimate
// is at most one too low, so what it leaves over fits a word.
constexpr graph::Operation fraction_of_index{
    .name = "fraction_of_index",
    .emit =
        [](const graph::Emission& x) {
          const Value estimate = math::high_product(x[0], x[3]);
          const Value product = x[0] * x[1];
          const Value is_enough = product - estimate * x[2] < x[2];
          return select(is_enough, estimate, estimate + 1);
        },
    .cost = 20};

// floor(start + i (stop - start) / steps) exactly, if `dtype` holds all of them.
std::optional<Array> spaced_integers(const Array& index, WideInteger start, WideInteger stop,
                                     dim_t steps, DType dtype) {
  const WideInteger rest = ((stop - start) % steps + steps) % steps;
  const WideInteger step = (stop - start - rest) / steps;
  const dim_t final = std::max<dim_t>(index.size() - 1, 0);
  if (!holds_both(dtype, start, start + final * step + final * rest / steps)) return std::nullopt;
  const Array fractions = ops::apply_typed(
      fraction_of_index, i64,
      {{index, i64}, {wrapped(rest), i64}, {steps, i64}, {wrapped((rest << 64) / steps), i64}});
  return (wrapped_ramp(index, start, step) + fractions).astype(dtype);
}

Array spaced_reals(const Array& index, double first, double last, double steps, DType dtype) {
  const double span = last - first;
  if (std::isinf(span)) {
    return doubled_ramp(index, first / 2, last / 2 / steps - first / 2 / steps, dtype);
  }
  const bool step_underflows = dtype == f64 && span != 0 && span / steps == 0;
  return step_underflows ? index / steps * span + first : ramp(index, first, span / steps, dtype);
}

Scalar part_with(Scalar z, std::uint64_t bits) {
  graph::note_pinned(z);
  return z.dtype() == c64 ? Scalar(detail::value_of<float>(bits)) : detail::value_of<double>(bits);
}

Scalar real_part(Scalar x) { return is_complex(x.dtype()) ? part_with(x, x.bits()) : x; }
Scalar imag_part(Scalar x) { return is_complex(x.dtype()) ? part_with(x, x.imag_bits()) : 0; }

}  // namespace

Array arange(Scalar stop, std::optional<DType> dtype) { return arange(0, stop, 1, dtype); }
Array arange(Scalar start, Scalar stop, std::optional<DType> dtype) {
  return arange(start, stop, 1, dtype);
}

Array arange(Scalar start, Scalar stop, Scalar step, std::optional<DType> dtype) {
  for (const Scalar x : {start, stop, step}) {
    if (is_complex(x.dtype())) reject("arange", "expected real numbers, got the complex {}", x);
  }
  if (dtype && is_complex(*dtype))
    return arange(start, stop, step, real_type(*dtype)).astype(*dtype);
  const DefaultFloatMode mode;
  if (as_double(step) == 0) reject("arange", "expected a step other than 0");
  if (!is_floating(start.dtype()) && !is_floating(stop.dtype()) && !is_floating(step.dtype())) {
    return integer_range(wide(start), wide(stop), wide(step), dtype);
  }
  if (dtype && is_integer(*dtype) &&
      std::ranges::any_of(std::array{start, stop, step}, exceeds_doubles)) {
    const std::optional<WideInteger> from = whole(start);
    const std::optional<WideInteger> to = whole(stop);
    const std::optional<WideInteger> by = whole(step);
    if (from && to && by && holds_both(*dtype, *from, *to + (*by > 0 ? -1 : 1))) {
      return integer_range(*from, *to, *by, dtype);
    }
  }
  return floating_range(start, stop, step, dtype.value_or(f32));
}

Array linspace(Scalar start, Scalar stop, dim_t count, DType dtype, bool endpoint) {
  if (is_complex(dtype)) {
    const Array re = linspace(real_part(start), real_part(stop), count, real_type(dtype), endpoint);
    return complex(re,
                   linspace(imag_part(start), imag_part(stop), count, real_type(dtype), endpoint));
  }
  if (is_complex(start.dtype()) || is_complex(stop.dtype()))
    reject("linspace", "expected the type c64 or c128 for complex ends, got {}", dtype);
  const DefaultFloatMode mode;
  const Array index = counting("linspace", count);
  const dim_t steps = std::max<dim_t>(endpoint ? count - 1 : count, 1);
  if (is_integer(dtype) && (exceeds_doubles(start) || exceeds_doubles(stop))) {
    const std::optional<WideInteger> from = floor_of(start);
    const std::optional<WideInteger> to = floor_of(stop);
    if (from && to) {
      if (std::optional<Array> exact = spaced_integers(index, *from, *to, steps, dtype))
        return *std::move(exact);
    }
  }
  const double last = as_double(stop);
  const Array values = spaced_reals(index, as_double(start), last, static_cast<double>(steps),
                                    is_floating(dtype) ? dtype : f64);
  const Array exact = endpoint && count > 1 ? where(index == count - 1, last, values) : values;
  return is_integer(dtype) ? floor(exact).astype(dtype) : exact.astype(dtype);
}

}  // namespace ingot
