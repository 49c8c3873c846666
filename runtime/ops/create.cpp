#include "ingot/create.hpp"

#include <cmath>

#include "ingot/operators.hpp"
#include "ingot/views.hpp"
#include "jit/math/formats.hpp"
#include "jit/support/float_mode.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/provenance.hpp"
#include "runtime/memory/convert.hpp"
#include "runtime/ops/apply.hpp"
#include "runtime/ops/arguments.hpp"

namespace ingot {
namespace {

using ir::Value;

Array filled(std::string_view operation, const Shape& shape, Scalar value, DType dtype,
             Device device) {
  graph::checked_volume(operation, shape);
  return ops::conform(operation, value, dtype, shape, device);
}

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

Array integer_range(Scalar start, Scalar stop, Scalar step, DType dtype) {
  using ops::wide;
  using ops::WideInteger;
  const WideInteger distance = wide(stop) - wide(start) + wide(step) + (wide(step) > 0 ? -1 : 1);
  const WideInteger count = std::max<WideInteger>(distance / wide(step), 0);
  if (count > graph::max_elements) {
    reject("arange", "{} to {} by {} overflows the limit of 2^59 elements", start, stop, step);
  }
  const DType exact = start.dtype() == u64 || stop.dtype() == u64 ? u64 : i64;
  const Array index = counting("arange", static_cast<dim_t>(count));
  const auto wrapped = [](Scalar x) { return static_cast<dim_t>(x.bits()); };
  const Array scaled = wrapped(step) == 1 ? index : index * wrapped(step);
  return (wrapped(start) == 0 ? scaled : scaled + wrapped(start)).astype(exact).astype(dtype);
}

}  // namespace

Array zeros(const Shape& shape, DType dtype) {
  return filled("zeros", shape, 0, dtype, default_device());
}
Array ones(const Shape& shape, DType dtype) {
  return filled("ones", shape, 1, dtype, default_device());
}
Array full(const Shape& shape, Scalar value, DType dtype) {
  return filled("full", shape, value, dtype, default_device());
}

Array zeros_like(const Array& a, std::optional<DType> dtype) { return full_like(a, 0, dtype); }
Array ones_like(const Array& a, std::optional<DType> dtype) { return full_like(a, 1, dtype); }
Array full_like(const Array& a, Scalar value, std::optional<DType> dtype) {
  return graph::standing_for(
      filled("full_like", a.shape(), value, dtype.value_or(a.dtype()), a.device()), a);
}

Array arange(Scalar stop, std::optional<DType> dtype) { return arange(0, stop, 1, dtype); }
Array arange(Scalar start, Scalar stop, std::optional<DType> dtype) {
  return arange(start, stop, 1, dtype);
}

Array arange(Scalar start, Scalar stop, Scalar step, std::optional<DType> dtype) {
  const DefaultFloatMode mode;
  const double increment = as_double(step);
  if (increment == 0) reject("arange", "expected a step other than 0");
  if (!is_floating(std::max({start.dtype(), stop.dtype(), step.dtype()}))) {
    return integer_range(start, stop, step, dtype.value_or(i64));
  }
  const double first = as_double(start);
  const double count = std::ceil((as_double(stop) - first) / increment);
  if (!std::isfinite(increment) || !std::isfinite(count) ||
      count > static_cast<double>(graph::max_elements)) {
    reject("arange", "expected finite bounds that span at most 2^59 steps, got {} to {} by {}",
           start, stop, step);
  }
  return ramp(counting("arange", static_cast<dim_t>(std::max(count, 0.0))), first, increment,
              dtype.value_or(f32));
}

Array linspace(Scalar start, Scalar stop, dim_t count, DType dtype, bool endpoint) {
  const DefaultFloatMode mode;
  const Array index = counting("linspace", count);
  const double first = as_double(start);
  const double last = as_double(stop);
  const auto steps = static_cast<double>(std::max<dim_t>(endpoint ? count - 1 : count, 1));
  const double step =
      std::isfinite(last - first) ? (last - first) / steps : last / steps - first / steps;
  const Array values = ramp(index, first, step, is_floating(dtype) ? dtype : f64);
  const Array exact = endpoint && count > 1 ? where(index == count - 1, last, values) : values;
  return is_integer(dtype) ? floor(exact).astype(dtype) : exact.astype(dtype);
}

Array eye(dim_t n, DType dtype) { return eye(n, n, 0, dtype); }
Array eye(dim_t rows, dim_t columns, DType dtype) { return eye(rows, columns, 0, dtype); }

Array eye(dim_t rows, dim_t columns, dim_t k, DType dtype) {
  graph::checked_volume("eye", {rows, columns});
  return (counting("eye", columns) - reshape(counting("eye", rows), {rows, 1}) == k).astype(dtype);
}

std::vector<Array> meshgrid(const std::vector<Array>& vectors, std::string_view indexing) {
  if (indexing != "xy" && indexing != "ij")
    reject("meshgrid", R"(expected indexing "xy" or "ij", got "{}")", indexing);
  const bool swaps = indexing == "xy" && vectors.size() > 1;
  Shape grid;
  for (const Array& vector : vectors) grid.push_back(vector.size());
  if (swaps) std::swap(grid[0], grid[1]);
  graph::checked_volume("meshgrid", grid);
  std::vector<Array> grids;
  for (const Array& vector : vectors) {
    const dim_t place = std::ssize(grids);
    graph::Strided view;
    for (dim_t axis = 0; axis < grid.size(); ++axis) {
      view.add_axis(grid[axis], axis == (swaps && place < 2 ? 1 - place : place) ? 1 : 0);
    }
    grids.push_back(graph::view(vector, view));
  }
  return grids;
}

}  // namespace ingot
