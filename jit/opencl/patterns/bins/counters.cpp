#include "jit/opencl/patterns/bins/counters.hpp"

#include "jit/math/long_accumulator.hpp"

namespace ingot::opencl::bins {
namespace {

constexpr dim_t cell_bytes = 4;
// The first leaves room for several work-groups on a compute unit.
constexpr dim_t usual_cells = 4096;
constexpr dim_t most_cells = 8192;
// A CPU's local memory is its cache.
constexpr dim_t most_cpu_cells = dim_t{1} << 17;
// Beyond one value's digits. The window then holds values 2^48 times smaller than the largest.
constexpr dim_t least_spare_limbs = 2;
// Positions in a share fit an `int`.
constexpr dim_t longest_share = dim_t{1} << 30;

Output output_of(const jit::Kernel& kernel, std::size_t number) {
  const ir::Type type = feed_types(kernel)[2 * number + 1];
  if (is_real(type)) {
    return {Amounts::digits,
            jit::words_per_slot(type),
            math::digit_count(type == ir::Type::f64 ? f64 : f32),
            {}};
  }
  const bool takes_several =
      number + 1 == kernel.outputs.size() && kernel.body.results.size() > 2 * (number + 1);
  const auto bounds = small_bounds(kernel, kernel.body.results[2 * number + 1]);
  if (!bounds || takes_several) return {Amounts::any, 1, 1, {}};
  return {Amounts::small, 1, 1, *bounds};
}

}  // namespace

Counters counters_for(const Problem& problem) {
  Counters counters{.most_share = longest_share};
  dim_t least_window = 1;
  for (std::size_t i = 0; i < problem.kernel.outputs.size(); ++i) {
    const Output& output = counters.outputs.emplace_back(output_of(problem.kernel, i));
    counters.window = std::max(counters.window, output.words);
    if (output.amounts == Amounts::digits)
      least_window = std::max(least_window, output.touched + least_spare_limbs);
    const dim_t magnitude = std::max({-output.bounds.least, output.bounds.greatest, dim_t{1}});
    counters.most_share = std::min(counters.most_share, floor_power_of_two(INT32_MAX / magnitude));
  }
  const auto cells_with = [&](dim_t window) {
    dim_t cells = 0;
    for (const Output& output : counters.outputs) cells += output.cells(window);
    return cells * problem.geometry.output_end;
  };
  const dim_t most = problem.suits_cpu() ? most_cpu_cells : most_cells;
  const dim_t room = std::min(cells_with(least_window) <= usual_cells ? usual_cells : most,
                              problem.hardware.local_bytes / 2 / cell_bytes);
  for (Output& output : counters.outputs) {
    if (output.amounts != Amounts::digits) continue;
    output.amounts = Amounts::any;
    if (cells_with(counters.window) > room) output.amounts = Amounts::digits;
  }
  if (cells_with(least_window) > room) return counters;
  while (cells_with(counters.window) > room) --counters.window;
  counters.room = room;
  counters.cells = cells_with(counters.window);
  return counters;
}

}  // namespace ingot::opencl::bins
