#include "runtime/plan/questions.hpp"

#include <algorithm>
#include <bit>

#include "jit/support/integers.hpp"
#include "runtime/plan/recomputed.hpp"

namespace ingot::plan {
namespace {

// To save memory, a value may cost this many times what it would if it were stored.
constexpr double most_work_ratio = 3;
// Copying less than this costs no more than a launch.
constexpr dim_t negligible_copy_bytes = dim_t{1} << 15;

}  // namespace

std::optional<Range> part_read(const Function& function, std::size_t id,
                               std::span<const std::size_t> views) {
  const Shape& shape = function[id].shape;
  const int axis = std::countr_zero(function[id].recipe.axes);
  Range part{shape[axis], 0};
  dim_t lines = 0;
  for (const std::size_t view : views) {
    const Extents extents = regions::extents_of(function[view].shape);
    const auto along = coordinates(regions::affine_of(function[view].view), extents, shape);
    if (!along) return std::nullopt;
    const Range read = range_of((*along)[as_size(axis)], extents);
    lines += ceil_div(function[view].size, read.count());
    part = {std::min(part.low, read.low), std::max(part.high, read.high)};
  }
  const bool reads_most_lines = 4 * lines > function[id].size / shape[axis];
  return part.count() <= shape[axis] / 2 && reads_most_lines ? std::optional(part) : std::nullopt;
}

bool is_small_part(const Value& part, const Value& array) {
  return array.bytes() > negligible_copy_bytes && part.size <= array.size / 4;
}

Repetition repetition_of(const Function& function, std::size_t id,
                         std::span<const std::pair<std::size_t, double>> domains, double work,
                         std::optional<std::size_t> largest_input) {
  const Value& value = function[id];
  double times = 0;
  for (const auto& [domain, share] : domains)
    times += share * static_cast<double>(function[domain].size) / static_cast<double>(value.size);
  // What is generated, or blown up by broadcasting, was written not to take memory.
  const bool is_modest = value.bytes() <= small_bytes ||
                         (largest_input && value.size <= 2 * function[*largest_input].size);
  const double price = is_modest ? work + storing_cost_in_cache
                                 : most_work_ratio * (work + storing_cost(value) + times);
  // A kernel computes a lone element once, outside its loops.
  return {times >= 1, value.size > 1 && times * work > price};
}

bool reads_few_results(const Function& function, std::size_t id,
                       std::span<const std::size_t> views) {
  double read = 0;
  for (const std::size_t view : views) read += static_cast<double>(function[view].size);
  return function[function[id].operands.back()].bytes() > negligible_copy_bytes &&
         4 * read <= static_cast<double>(function[id].size);
}

}  // namespace ingot::plan
