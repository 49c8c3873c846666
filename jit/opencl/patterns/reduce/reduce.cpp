// Chooses the form of a reduction.
#include "jit/opencl/patterns/reduce/blocks.hpp"

namespace ingot::opencl {
namespace {

// More would take long to build.
constexpr double most_unrolled_instructions = 4096;

}  // namespace

std::unique_ptr<Schedule> reduce_schedule(const Problem& problem) {
  const dim_t length = volume(problem.geometry.inner);
  if (length <= reductions::longest_short_row) {
    if (!fills_device(problem, volume(problem.geometry.kept)))
      return reductions::lone_blocks(problem, false);
    if (static_cast<double>(length) * work_per_element(problem.kernel) <=
        most_unrolled_instructions)
      return reductions::unrolled_blocks(problem);
  }
  if (problem.suits_cpu() && !problem.is_column_like())
    return reductions::lone_blocks(problem, true);
  auto shared = reductions::shared_blocks(problem);
  return shared != nullptr ? std::move(shared) : reductions::lone_blocks(problem, false);
}

}  // namespace ingot::opencl
