#include "jit/opencl/patterns/schedule.hpp"

#include <cstdlib>

namespace ingot::opencl {
namespace {

constexpr dim_t least_cpu_tuned_elements = dim_t{1} << 20;
constexpr dim_t most_scratch_bytes = dim_t{8} << 20;
// A product keeps a whole tile of summaries for each work-group, and a unit needs a few of those.
constexpr dim_t product_scratch_bytes_per_unit = dim_t{512} << 10;
// A round of a scatter, or a batch of long transforms, takes several commands, and a GPU needs
// millions of elements to outlast those.
constexpr dim_t round_scratch_bytes = dim_t{256} << 20;
// Past this many elements apart, neighbours share no memory transaction however far they are.
constexpr dim_t far_stride = 32;
// Bodies up to this many instructions wait on memory.
constexpr std::size_t longest_light_body = 32;

// Whether an operand is touched once for a whole row.
bool is_per_row(const Problem& problem, std::size_t operand) {
  if (problem.kernel.pattern == jit::Pattern::recur)
    return problem.geometry.inner.back().strides[operand] == 0;
  return problem.kernel.pattern == jit::Pattern::reduce && operand >= problem.kernel.first_output();
}

dim_t distance_along(const Problem& problem, const jit::Axes& axes) {
  dim_t distance = 0;
  for (std::size_t i = 0; i < problem.kernel.operands(); ++i) {
    if (storage_of(problem.kernel, i) && !is_per_row(problem, i))
      distance += std::min(std::abs(axes.back().strides[i]), far_stride);
  }
  return distance;
}

}  // namespace

bool is_light(const ir::Program& function) { return function.code.size() <= longest_light_body; }

bool Problem::suits_cpu() const {
  return limits.cpu_tuning &&
         volume(geometry.kept) * volume(geometry.inner) >= least_cpu_tuned_elements;
}

bool Problem::is_column_like() const {
  return geometry.kept.back().extent > 1 &&
         distance_along(*this, geometry.kept) < distance_along(*this, geometry.inner);
}

bool Problem::is_row_like() const {
  return distance_along(*this, geometry.kept) > distance_along(*this, geometry.inner);
}

bool Problem::unrolls_loads() const { return !limits.cpu_tuning && is_light(kernel.body); }

dim_t Problem::group_size(dim_t local_bytes_per_item) const {
  // Half is left for padding and for the driver.
  const dim_t fitting = hardware.local_bytes / 2 / std::max<dim_t>(local_bytes_per_item, 1);
  return floor_power_of_two(std::min(hardware.group_size, fitting));
}

dim_t Problem::units_per_launch(dim_t elements, dim_t scratch_bytes) const {
  dim_t units = limits.launch_elements / elements;
  if (scratch_bytes > 0) units = std::min(units, scratch_budget() / scratch_bytes);
  return std::max<dim_t>(units, 1);
}

dim_t Problem::scratch_budget() const {
  dim_t wanted = most_scratch_bytes;
  if (kernel.pattern == jit::Pattern::contract)
    wanted = std::max(wanted, hardware.compute_units * product_scratch_bytes_per_unit);
  const bool has_rounds =
      kernel.pattern == jit::Pattern::scatter || kernel.pattern == jit::Pattern::transform;
  if (has_rounds && !limits.cpu_tuning) wanted = round_scratch_bytes;
  return std::min({wanted, hardware.info.limits.buffer_bytes / 2, limits.memory_bytes / 16});
}

}  // namespace ingot::opencl
