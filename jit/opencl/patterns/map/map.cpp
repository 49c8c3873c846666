// Chooses the form of an element-wise kernel.
#include <cstdlib>

#include "jit/opencl/patterns/map/forms.hpp"

namespace ingot::opencl {
namespace {

constexpr dim_t least_cpu_row = 16;

maps::Walk walk_of(const Problem& problem) {
  const jit::Axes& kept = problem.geometry.kept;
  const std::size_t store = problem.kernel.first_store();
  maps::Walk walk{AxisSet::leading('k', kept.size())};
  std::ranges::stable_sort(walk.axes.numbers, std::greater{}, [&](std::size_t axis) {
    return kept[axis].extent == 1 ? std::numeric_limits<dim_t>::max()
                                  : std::abs(kept[axis].strides[store]);
  });
  // Of the axes that some input crosses, the one with the least stride in it.
  dim_t least = std::numeric_limits<dim_t>::max();
  for (std::size_t axis = 0; axis < kept.size(); ++axis) {
    for (std::size_t input = 0; input < store; ++input) {
      const dim_t stride = std::abs(kept[axis].strides[input]);
      if (stride >= least || !maps::is_crossed(problem, {walk.axes, axis}, input)) continue;
      least = stride;
      walk.crossing = axis;
    }
  }
  return walk;
}

}  // namespace

bool maps::is_crossed(const Problem& problem, const Walk& walk, std::size_t input) {
  if (!walk.crossing || !problem.kernel.inputs[input]) return false;
  const jit::Axes& kept = problem.geometry.kept;
  const dim_t stride = std::abs(kept[*walk.crossing].strides[input]);
  return kept[*walk.crossing].extent > 1 && stride > 0 &&
         stride < std::abs(kept[walk.last()].strides[input]);
}

std::unique_ptr<Schedule> map_schedule(const Problem& problem) {
  if (problem.suits_cpu() && problem.geometry.kept.back().extent >= least_cpu_row)
    return maps::looped_map(problem);
  const maps::Walk walk = walk_of(problem);
  auto tiled = tiled_map(problem, walk);
  return tiled != nullptr ? std::move(tiled) : strip_map(problem, walk);
}

}  // namespace ingot::opencl
