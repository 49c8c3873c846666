#include "jit/opencl/patterns/occupancy.hpp"

namespace ingot::opencl {
namespace {

constexpr dim_t least_groups_per_unit = 2;
// A longer body hides the wait for its loads, and the work on their addresses, by itself.
constexpr dim_t most_strip_instructions = 512;
constexpr dim_t most_strip_bytes = 256;
constexpr dim_t register_bytes = 4;
// Enough loads in flight, unless a whole vector has more positions.
constexpr dim_t usual_strip = 8;
// Four elements for each work-item that a compute unit holds.
constexpr dim_t least_batched_elements_per_unit = 8192;
// A batch holds only its inputs, beside the state of the pattern that takes it.
constexpr dim_t most_batch_bytes = 128;
constexpr dim_t most_batch_instructions = 768;

}  // namespace

bool fills_device(const Problem& problem, dim_t items) {
  return !problem.limits.cpu_tuning &&
         items >= problem.hardware.compute_units * least_groups_per_unit * problem.group_size();
}

bool is_worth_batching(const Problem& problem) {
  return !problem.limits.cpu_tuning &&
         volume(problem.geometry.kept) * volume(problem.geometry.inner) >=
             problem.hardware.compute_units * least_batched_elements_per_unit;
}

dim_t longest_batch(const Problem& problem, dim_t most) {
  if (!is_worth_batching(problem)) return 1;
  const ir::Program& body = problem.kernel.body;
  const dim_t fitting = std::min(most_batch_bytes / std::max<dim_t>(bytes_of(body.params), 1),
                                 most_batch_instructions / std::ssize(body.code));
  return floor_power_of_two(std::clamp<dim_t>(fitting, 1, most));
}

dim_t longest_strip(const Problem& problem) {
  const jit::Kernel& kernel = problem.kernel;
  dim_t bytes = 1, widest = 1;
  for (std::size_t i = 0; i < kernel.first_output(); ++i) {
    const auto storage = storage_of(kernel, i);
    if (!storage) continue;
    bytes += std::max(size_of(*storage), register_bytes);
    widest = std::max(widest, size_of(*storage));
  }
  const dim_t instructions = std::ssize(kernel.body.code) - kernel.body.lane_start + 1;
  const dim_t most = std::min({std::max(usual_strip, vector_bytes / widest),
                               most_strip_bytes / bytes, most_strip_instructions / instructions});
  return floor_power_of_two(std::max<dim_t>(most, 1));
}

dim_t vector_width(const Problem& problem, const jit::Axis& along, dim_t most) {
  if (!problem.is_aligned) return 1;
  dim_t width = most;
  for (std::size_t i = 0; i < problem.kernel.operands(); ++i) {
    const auto storage = storage_of(problem.kernel, i);
    if (!storage || along.strides[i] == 0) continue;
    if (along.strides[i] != 1) return 1;
    width = std::min(width, vector_bytes / size_of(*storage));
    for (const jit::Axes* axes : {&problem.geometry.kept, &problem.geometry.inner}) {
      for (const jit::Axis& axis : *axes) {
        while (&axis != &along && axis.extent > 1 && axis.strides[i] % width != 0) width /= 2;
      }
    }
  }
  return width;
}

}  // namespace ingot::opencl
