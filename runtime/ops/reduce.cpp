// Reductions and scans: each is an accumulator and a rule for its types.
#include "ingot/reduce.hpp"

#include <cmath>
#include <variant>

#include "ingot/scan.hpp"
#include "ingot/views.hpp"
#include "jit/kernel/accumulators/accumulators.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/memory/convert.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/masks.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/parts.hpp"

namespace ingot {
namespace {

using graph::Accumulation;
using graph::Reduction;
using math::Extreme;
using math::Nans;

enum class Typing : std::uint8_t {
  widening,  // integers and booleans give 64 bits
  floating,  // integers and booleans become f64
  spread,    // the same, but complex numbers give reals
  ordered,   // the elements' type, which is not complex
  truth,     // elements become booleans
  position,  // gives i64
  count,     // both
};

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// What stands in for an element that `.where` leaves out.
enum class Filler : std::uint8_t { zero, one, least, greatest };

struct Row {
  Reduction reduction;
  Typing typing;
  /// The result for no elements, if there is one.
  std::optional<Scalar> of_nothing;
  /// Under a mask: the filler, or else a reduction that takes the mask as a second operand.
  std::variant<Filler, const Reduction*> masking = Filler::zero;
  /// Whether NaN is the filler of floating elements instead.
  bool skips_nans = false;
};

struct Types {
  DType input;
  DType result;
};

Types types_for(const Row& row, DType given, std::optional<DType> asked) {
  const DType input = asked.value_or(given);
  const bool is_inexact = is_floating(real_type(input));
  if (row.typing == Typing::ordered || row.typing == Typing::position) {
    ops::refuse_complex(row.reduction.name, given);
    ops::refuse_complex(row.reduction.name, input);
  }
  switch (row.typing) {
    case Typing::widening:
      if (asked || is_inexact) return {input, input};
      return {input, is_unsigned_integer(input) ? u64 : i64};
    case Typing::spread:
      if (is_inexact) return {is_complex(given) ? complex_type(input) : input, real_type(input)};
      [[fallthrough]];
    case Typing::floating:
      if (is_inexact) return {input, input};
      if (asked) reject(row.reduction.name, "expected a floating dtype, got {}", input);
      return {f64, f64};
    case Typing::truth: return {boolean, asked.value_or(boolean)};
    case Typing::position: return {given, i64};
    case Typing::count: return {boolean, asked.value_or(i64)};
    case Typing::ordered: break;
  }
  return {input, input};
}

Array reduce_operands(const Row& row, const Reduction& reduction, std::span<const Array> operands,
                      DType result, const ReduceOptions& options) {
  const std::string_view name = row.reduction.name;
  const Shape from = operands[0].shape();
  const std::uint32_t axes = ops::checked_axes(name, options.axis, from.size());
  if (!std::isfinite(options.correction))
    reject(name, "expected a finite correction, got {}", options.correction);
  Shape shape;
  bool has_nothing = false;
  for (dim_t axis = 0; axis < from.size(); ++axis) {
    const bool reduced = graph::has_axis(axes, axis);
    has_nothing |= reduced && from[axis] == 0;
    if (!reduced || options.keepdims) shape.push_back(reduced ? 1 : from[axis]);
  }
  if (has_nothing) {
    if (!row.of_nothing)
      reject(name, "expected elements to choose from, got an empty axis in shape {}", from);
    const bool is_undefined = row.typing == Typing::floating && is_complex(result);
    return graph::constant(
        is_undefined ? std::complex(not_a_number, not_a_number) : *row.of_nothing, shape, result,
        operands[0].device());
  }
  const std::uint64_t correction =
      options.correction == 0
          ? 0
          : convert_word(options.correction, real_type(result) == f64 ? f64 : f32);
  return nodes::reduce(reduction, result, shape, axes, operands, correction);
}

Scalar filler_of(const Row& row, DType dtype) {
  if (row.skips_nans && is_floating(real_type(dtype))) return not_a_number;
  switch (std::get<Filler>(row.masking)) {
    case Filler::one: return true;
    case Filler::least: return ops::least_of(dtype);
    case Filler::greatest: return ops::greatest_of(dtype);
    case Filler::zero: break;
  }
  return false;
}

Array reduce_chosen(const Row& row, const Array& a, DType result, const ReduceOptions& options) {
  const std::string_view name = row.reduction.name;
  if (const auto* const masked = std::get_if<const Reduction*>(&row.masking)) {
    const std::array operands{a, ops::chosen(name, a, options.where)};
    return reduce_operands(row, **masked, operands, result, options);
  }
  const Array filled = ops::filled(name, a, options.where, filler_of(row, a.dtype()));
  return reduce_operands(row, row.reduction, {&filled, 1}, result, options);
}

Array reduce(const Row& row, const Array& a, const ReduceOptions& options) {
  const auto [input, result] = types_for(row, a.dtype(), options.dtype);
  const DType computed = row.typing == Typing::truth ? boolean : result;
  const Array elements = a.astype(input);
  return (options.where ? reduce_chosen(row, elements, computed, options)
                        : reduce_operands(row, row.reduction, {&elements, 1}, computed, options))
      .astype(options.dtype.value_or(result));
}

Array scan(const Row& row, const Array& a, const ScanOptions& options) {
  const auto [input, result] = types_for(row, a.dtype(), options.dtype);
  if (!options.axis) return nodes::scan(row.reduction, result, 0, flatten(a.astype(input)));
  return nodes::scan(row.reduction, result,
                     ops::checked_axis(row.reduction.name, *options.axis, a.ndim()),
                     a.astype(input));
}

constexpr Reduction masked_mean{"masked mean",
                                [](const Accumulation& x) { return math::masked_mean(x.input); }};
template <bool take_root>
constexpr Reduction masked_variance{
    take_root ? "masked stddev" : "masked var",
    [](const Accumulation& x) { return math::masked_variance(x.input, x.word, take_root); }};
template <Extreme which>
constexpr Reduction masked_position{
    which == Extreme::least ? "masked argmin" : "masked argmax",
    [](const Accumulation& x) { return math::masked_position(x.input, which); }};

}  // namespace

#define INGOT_ACCUMULATE(driver, Options, name, typing, of_nothing, accumulator, ...)    \
  Array name(const Array& a, const Options& options) {                                   \
    static constexpr Row row{{#name, [](const Accumulation& x) { return accumulator; }}, \
                             Typing::typing,                                             \
                             of_nothing,                                                 \
                             __VA_ARGS__};                                               \
    return driver(row, a, options);                                                      \
  }
#define INGOT_REDUCTION(...) INGOT_ACCUMULATE(reduce, ReduceOptions, __VA_ARGS__)
#define INGOT_NAN_REDUCTION(...) INGOT_REDUCTION(__VA_ARGS__, true)
#define INGOT_SCAN(name, typing, accumulator) \
  INGOT_ACCUMULATE(scan, ScanOptions, name, typing, {}, accumulator, Filler::zero)

INGOT_REDUCTION(sum, widening, 0, math::sum(x.input, x.result, Nans::propagate), Filler::zero)
INGOT_REDUCTION(count_nonzero, count, 0, math::sum(x.input, x.result, Nans::propagate),
                Filler::zero)
INGOT_REDUCTION(prod, widening, 1, math::product(x.input, x.result), Filler::one)
INGOT_REDUCTION(mean, floating, not_a_number, math::mean(x.input, Nans::propagate), &masked_mean)
INGOT_REDUCTION(var, spread, not_a_number, math::variance(x.input, Nans::propagate, x.word, false),
                &masked_variance<false>)
INGOT_REDUCTION(stddev, spread, not_a_number,
                math::variance(x.input, Nans::propagate, x.word, true), &masked_variance<true>)
INGOT_REDUCTION(norm, spread, 0, math::norm(x.input), Filler::zero)
INGOT_REDUCTION(min, ordered, {}, math::extreme(x.input, Extreme::least, Nans::propagate),
                Filler::greatest)
INGOT_REDUCTION(max, ordered, {}, math::extreme(x.input, Extreme::greatest, Nans::propagate),
                Filler::least)
INGOT_REDUCTION(all, truth, true, math::extreme(x.input, Extreme::least, Nans::propagate),
                Filler::one)
INGOT_REDUCTION(any, truth, false, math::extreme(x.input, Extreme::greatest, Nans::propagate),
                Filler::zero)
INGOT_REDUCTION(argmin, position, {}, math::position_of_extreme(x.input, Extreme::least),
                &masked_position<Extreme::least>)
INGOT_REDUCTION(argmax, position, {}, math::position_of_extreme(x.input, Extreme::greatest),
                &masked_position<Extreme::greatest>)

INGOT_NAN_REDUCTION(nansum, widening, 0, math::sum(x.input, x.result, Nans::skip), Filler::zero)
INGOT_NAN_REDUCTION(nanmean, floating, not_a_number, math::mean(x.input, Nans::skip), Filler::zero)
INGOT_NAN_REDUCTION(nanvar, spread, not_a_number,
                    math::variance(x.input, Nans::skip, x.word, false), Filler::zero)
INGOT_NAN_REDUCTION(nanstd, spread, not_a_number, math::variance(x.input, Nans::skip, x.word, true),
                    Filler::zero)
INGOT_NAN_REDUCTION(nanmin, ordered, {}, math::extreme(x.input, Extreme::least, Nans::skip),
                    Filler::greatest)
INGOT_NAN_REDUCTION(nanmax, ordered, {}, math::extreme(x.input, Extreme::greatest, Nans::skip),
                    Filler::least)

INGOT_SCAN(cumsum, widening, math::running_sum(x.input, x.result))
INGOT_SCAN(cumprod, widening, math::product(x.input, x.result))
INGOT_SCAN(cummin, ordered, math::extreme(x.input, Extreme::least, Nans::propagate))
INGOT_SCAN(cummax, ordered, math::extreme(x.input, Extreme::greatest, Nans::propagate))

Array dot(const Array& a, const Array& b) {
  static constexpr Row row{
      {"dot", [](const Accumulation& x) { return math::dot(x.input); }}, Typing::widening, 0};
  if (a.ndim() == 0 || b.ndim() == 0 || a.dim(-1) != b.dim(-1)) {
    reject("dot", "expected last axes of equal extent, got shapes {} and {}", a.shape(), b.shape());
  }
  const DType dtype = result_type(a.dtype(), b.dtype());
  const Shape shape = ops::broadcast_shapes("dot", a.shape(), b.shape());
  const std::array operands{broadcast_to(a.astype(dtype), shape),
                            broadcast_to(b.astype(dtype), shape)};
  return reduce_operands(row, row.reduction, operands, dtype, {.axis = -1});
}

}  // namespace ingot
