#include "runtime/ops/totals.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "ingot/error.hpp"
#include "ingot/eval.hpp"
#include "ingot/operators.hpp"
#include "ingot/reduce.hpp"
#include "ingot/views.hpp"
#include "jit/math/long_accumulator.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/integers.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/evaluator/evaluate.hpp"
#include "runtime/evaluator/storing.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/extremes.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/parts.hpp"

namespace ingot::ops {
namespace {

using graph::Emission;
using graph::Operation;
using ir::Value;

// With more limbs than this in all, a pass to find the values' range pays for itself.
constexpr dim_t max_unmeasured_limbs = dim_t{1} << 21;

// Clearing and rounding a limb costs about as much as adding a term. So many take no longer than an
// evaluation, or than the terms while that is short, or else a small part of that.
dim_t affordable_limbs(dim_t terms) {
  return std::clamp(terms, dim_t{1} << 12, dim_t{1} << 18) + terms / 8;
}

// Takes a value and the range's lowest place.
constexpr Operation first_limb{
    .name = "limb",
    .emit = [](const Emission& e) { return math::first_limb(e[0], e[1]); },
    .cost = 8};

template <int index>
constexpr Operation digit{
    .name = "digit", .emit = [](const Emission& e) { return math::digit(e[0], index); }, .cost = 8};
constexpr std::array digits{&digit<0>, &digit<1>, &digit<2>, &digit<3>};

// Takes a slot, the range's lowest place and its size.
Value emit_rounding(const Emission& e) {
  const Value start = e[0] * e[2];
  const auto limb = [&](Value number) {
    return e.builder().gather(e.table, ir::Storage::i64, start + number);
  };
  return math::round_accumulator(e.dtype, limb, e[1], e[2]);
}

constexpr Operation rounding{
    .name = "round_exact_sum", .emit = emit_rounding, .cost = 500, .has_table = true};

// The pairs (limb, amount) that add the values to accumulators with a narrower range.
std::vector<Array> limb_amounts(const Array& slots, const Array& values, math::DigitRange range) {
  const Array lowest = graph::constant(range.lowest, values.shape(), i64, values.device());
  const Array first = slots * range.limbs + nodes::elementwise(first_limb, i64, {values, lowest});
  std::vector<Array> pairs;
  for (int i = 0; i < math::digit_count(values.dtype()); ++i) {
    pairs.push_back(i == 0 ? first : first + i);
    pairs.push_back(nodes::elementwise(*digits[as_size(i)], i64, {values}));
  }
  return pairs;
}

Array rounded(const Array& limbs, const Shape& shape, DType dtype, math::DigitRange range) {
  const Device device = limbs.device();
  return nodes::elementwise(
      rounding, dtype,
      {graph::positions(shape, device), graph::constant(range.lowest, shape, i64, device),
       graph::constant(range.limbs, shape, i64, device), limbs});
}

math::DigitRange measured_range(const Array& values) {
  const graph::OwnReads reads("exact sums", "their range must be measured");
  const bool is_double = values.dtype() == f64;
  const Array magnitude = abs(values).astype(is_double ? f64 : f32);
  const Array counts = isfinite(magnitude) & (magnitude > 0);
  const Array smallest = min(where(counts, magnitude, math::infinity));
  const Array largest = max(where(counts, magnitude, 0));
  evaluator::eval_summaries(values, {smallest, largest});
  const DefaultFloatMode mode;
  const auto read = [&](const Array& x) { return is_double ? x.item<double>() : x.item<float>(); };
  if (read(largest) == 0) return math::digit_range(values.dtype(), 1, 1);
  return math::digit_range(values.dtype(), read(smallest), read(largest));
}

// The CPU keeps only the digits that terms reach, and rounds the sums in the same launch.
Array rounded_on_cpu(const Shape& shape, const Array& slots, const Array& values, dim_t room) {
  const Array sums =
      nodes::added(primitives::rounded_sums(graph::volume(shape), slots, values, room));
  return reshape(sums.astype(values.dtype()), shape);
}

// The room for that whenever a trace runs. Ranks must agree on it, and their memories may differ.
dim_t lasting_room(Device device) {
  return graph::is_alike_on_all_ranks() ? graph::max_elements : backend_of(device).capacity() / 2;
}

// Gives nothing where the CPU cannot do it, or finds no room.
std::optional<Array> rounded_at_once(const Shape& shape, const Array& slots, const Array& values) {
  if (!values.device().is_cpu() || evaluator::is_delegated() || graph::reads_external(slots) ||
      graph::reads_external(values))
    return std::nullopt;
  const dim_t length = graph::volume(shape);
  const jit::Backend& backend = backend_of(values.device());
  const dim_t room = (backend.capacity() - backend.used()) / 2 - length * size_of(f64);
  if (room <= 0) return std::nullopt;
  try {
    return eval(rounded_on_cpu(shape, slots, values, room));
  } catch (const ResourceError&) {
    return std::nullopt;
  }
}

}  // namespace

void check_terms(std::string_view operation, const Array& values) {
  if (is_floating(real_type(values.dtype())) && values.size() > math::max_exact_terms) {
    reject(operation, "expected at most 2^38 floating-point terms, got {}", values.size());
  }
}

Array totals(std::string_view operation, const Shape& shape, const Array& slots,
             const Array& values, bool shares_pass) {
  if (is_complex(values.dtype())) {
    // Reading a file twice would cost more than the faster schedule gains.
    shares_pass |= graph::reads_external(values);
    return part_by_part(
        values, [&](const Array& x) { return totals(operation, shape, slots, x, shares_pass); });
  }
  const dim_t length = graph::checked_volume(operation, shape);
  const DType whole = is_unsigned_integer(values.dtype()) ? u64 : i64;
  const DType dtype = is_floating(values.dtype()) ? values.dtype() : whole;
  if (values.size() == 0 || length == 0) return graph::constant(0, shape, dtype, values.device());
  if (!is_floating(dtype)) {
    const std::array pair{slots, values.astype(i64)};
    return reshape(nodes::bins(length, pair), shape).astype(dtype);
  }
  check_terms(operation, values);
  const math::DigitRange full = math::digit_range(dtype);
  const bool fits = length <= max_unmeasured_limbs / full.limbs;
  const bool is_affordable = fits && length * full.limbs <= affordable_limbs(values.size());
  const auto in_full_range = [&] {
    graph::checked_volume(operation, {length, full.limbs});
    const Array limbs =
        nodes::added(primitives::bins(length, std::array{slots, values}, shares_pass));
    return rounded(limbs, shape, dtype, full);
  };
  // Lazy totals can share a pass, and see later changes to borrowed memory.
  if (is_affordable) return in_full_range();
  if (graph::is_traced(slots) || graph::is_traced(values)) {
    const Device device = values.device();
    return device.is_cpu() ? rounded_on_cpu(shape, slots, values, lasting_room(device))
                           : in_full_range();
  }
  if (fits && (may_change(slots) || may_change(values))) return in_full_range();
  if (auto sums = rounded_at_once(shape, slots, values)) return *sums;
  if (fits) return in_full_range();
  // Evaluated at once, since borrowed values could leave the measured range later.
  const math::DigitRange range = measured_range(values);
  const dim_t limbs = graph::checked_volume(operation, {length, range.limbs});
  return eval(rounded(nodes::bins(limbs, limb_amounts(slots, values, range)), shape, dtype, range));
}

}  // namespace ingot::ops
