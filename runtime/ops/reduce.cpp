// Reductions and scans: each is an accumulator and a rule for its types.
#include "ingot/reduce.hpp"

#include <cmath>

#include "ingot/scan.hpp"
#include "ingot/views.hpp"
#include "jit/kernel/accumulators/accumulators.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/memory/convert.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/nodes.hpp"

namespace ingot {
namespace {

using graph::Accumulation;
using graph::Reduction;
using math::Extreme;
using math::Nans;

enum class Typing : std::uint8_t {
  widening,  // integers and booleans give 64 bits
  floating,  // integers and booleans become f64
  same,
  truth,     // elements become booleans
  position,  // gives i64
  count,     // both
};

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

struct Row {
  Reduction reduction;
  Typing typing;
  /// The result for no elements, if there is one.
  std::optional<Scalar> of_nothing;
};

struct Types {
  DType input;
  DType result;
};

Types types_for(const Row& row, DType given, std::optional<DType> asked) {
  const DType input = asked.value_or(given);
  switch (row.typing) {
    case Typing::widening:
      if (asked || is_floating(input)) return {input, input};
      return {input, is_unsigned_integer(input) ? u64 : i64};
    case Typing::floating:
      if (is_floating(input)) return {input, input};
      if (asked) reject(row.reduction.name, "expected a floating dtype, got {}", input);
      return {f64, f64};
    case Typing::truth: return {boolean, asked.value_or(boolean)};
    case Typing::position: return {given, i64};
    case Typing::count: return {boolean, asked.value_or(i64)};
    case Typing::same: break;
  }
  return {input, input};
}

Array reduce_operands(const Row& row, std::span<const Array> operands, DType result,
                      const ReduceOptions& options) {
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
    return graph::constant(*row.of_nothing, shape, result, operands[0].device());
  }
  const std::uint64_t correction =
      options.correction == 0 ? 0 : convert_word(options.correction, result == f64 ? f64 : f32);
  return nodes::reduce(row.reduction, result, shape, axes, operands, correction);
}

Array reduce(const Row& row, const Array& a, const ReduceOptions& options) {
  const auto [input, result] = types_for(row, a.dtype(), options.dtype);
  const DType computed = row.typing == Typing::truth ? boolean : result;
  return reduce_operands(row, std::array{a.astype(input)}, computed, options)
      .astype(options.dtype.value_or(result));
}

Array scan(const Row& row, const Array& a, const ScanOptions& options) {
  const auto [input, result] = types_for(row, a.dtype(), options.dtype);
  if (!options.axis) return nodes::scan(row.reduction, result, 0, flatten(a.astype(input)));
  return nodes::scan(row.reduction, result,
                     ops::checked_axis(row.reduction.name, *options.axis, a.ndim()),
                     a.astype(input));
}

}  // namespace

#define INGOT_ACCUMULATE(driver, Options, name, typing, of_nothing, accumulator)                 \
  Array name(const Array& a, const Options& options) {                                           \
    static constexpr Row row{                                                                    \
        {#name, [](const Accumulation& x) { return accumulator; }}, Typing::typing, of_nothing}; \
    return driver(row, a, options);                                                              \
  }
#define INGOT_REDUCTION(...) INGOT_ACCUMULATE(reduce, ReduceOptions, __VA_ARGS__)
#define INGOT_SCAN(name, typing, accumulator) \
  INGOT_ACCUMULATE(scan, ScanOptions, name, typing, {}, accumulator)

INGOT_REDUCTION(sum, widening, 0, math::sum(x.input, x.result, Nans::propagate))
INGOT_REDUCTION(nansum, widening, 0, math::sum(x.input, x.result, Nans::skip))
INGOT_REDUCTION(count_nonzero, count, 0, math::sum(x.input, x.result, Nans::propagate))
INGOT_REDUCTION(prod, widening, 1, math::product(x.input, x.result))
INGOT_REDUCTION(mean, floating, not_a_number, math::mean(x.input, Nans::propagate))
INGOT_REDUCTION(nanmean, floating, not_a_number, math::mean(x.input, Nans::skip))
INGOT_REDUCTION(var, floating, not_a_number,
                math::variance(x.input, Nans::propagate, x.word, false))
INGOT_REDUCTION(nanvar, floating, not_a_number, math::variance(x.input, Nans::skip, x.word, false))
INGOT_REDUCTION(stddev, floating, not_a_number,
                math::variance(x.input, Nans::propagate, x.word, true))
INGOT_REDUCTION(nanstd, floating, not_a_number, math::variance(x.input, Nans::skip, x.word, true))
INGOT_REDUCTION(norm, floating, 0, math::norm(x.input))
INGOT_REDUCTION(min, same, {}, math::extreme(x.input, Extreme::least, Nans::propagate))
INGOT_REDUCTION(nanmin, same, {}, math::extreme(x.input, Extreme::least, Nans::skip))
INGOT_REDUCTION(max, same, {}, math::extreme(x.input, Extreme::greatest, Nans::propagate))
INGOT_REDUCTION(nanmax, same, {}, math::extreme(x.input, Extreme::greatest, Nans::skip))
INGOT_REDUCTION(all, truth, true, math::extreme(x.input, Extreme::least, Nans::propagate))
INGOT_REDUCTION(any, truth, false, math::extreme(x.input, Extreme::greatest, Nans::propagate))
INGOT_REDUCTION(argmin, position, {}, math::position_of_extreme(x.input, Extreme::least))
INGOT_REDUCTION(argmax, position, {}, math::position_of_extreme(x.input, Extreme::greatest))

INGOT_SCAN(cumsum, widening, math::running_sum(x.input, x.result))
INGOT_SCAN(cumprod, widening, math::product(x.input, x.result))
INGOT_SCAN(cummin, same, math::extreme(x.input, Extreme::least, Nans::propagate))
INGOT_SCAN(cummax, same, math::extreme(x.input, Extreme::greatest, Nans::propagate))

Array dot(const Array& a, const Array& b) {
  static constexpr Row row{
      {"dot", [](const Accumulation& x) { return math::dot(x.input); }}, Typing::same, 0};
  if (a.ndim() == 0 || b.ndim() == 0 || a.dim(-1) != b.dim(-1)) {
    reject("dot", "expected last axes of equal extent, got shapes {} and {}", a.shape(), b.shape());
  }
  const DType dtype = result_type(a.dtype(), b.dtype());
  const Shape shape = ops::broadcast_shapes("dot", a.shape(), b.shape());
  const std::array operands{broadcast_to(a.astype(dtype), shape),
                            broadcast_to(b.astype(dtype), shape)};
  return reduce_operands(row, operands, dtype, {.axis = -1});
}

}  // namespace ingot
