#include "runtime/plan/dead_copies.hpp"

#include <algorithm>

#include "runtime/plan/access.hpp"

namespace ingot::plan {
namespace {

// The smallest box of the array that holds all that an operand touches.
Box bounds_of(const Dispatch& dispatch, std::size_t operand, const Shape& shape) {
  const Extents extents = extents_of(dispatch);
  const auto along = coordinates(walk_of(dispatch, operand), extents, shape);
  if (!along) return Box::whole(regions::extents_of(shape));
  Box box;
  for (const Affine& coordinate : *along) box = box.with(range_of(coordinate, extents));
  return box;
}

bool meet(const Box& a, const Box& b) {
  for (std::size_t axis = 0; axis < a.rank(); ++axis) {
    if (!a.along(axis).meets(b.along(axis))) return false;
  }
  return true;
}

bool reads(const Dispatch& dispatch, std::size_t buffer, const Box& box, const Shape& shape) {
  for (std::size_t i = 0; i < dispatch.kernel->first_store(); ++i) {
    if (dispatch.operands[i].buffer == buffer && meet(bounds_of(dispatch, i, shape), box))
      return true;
  }
  return std::ranges::count(dispatch.tables, buffer) > 0;
}

// The dispatch is one of the first stage.
bool is_dead_copy(const Dispatch& dispatch, std::span<const Stage> stages,
                  const Function& function) {
  const Step& own = stages[0].steps[0];
  const Allocation allocation = own.outputs[0].allocation;
  if (own.primitive->aliasing != Aliasing::region ||
      (allocation != Allocation::base_overlaps && allocation != Allocation::base_needed))
    return false;
  std::size_t buffer = own.outputs[0].buffer;
  const Shape& shape = function[buffer].shape;
  const Box written = bounds_of(dispatch, dispatch.kernel->first_store(), shape);
  for (const Stage& stage : stages.subspan(1)) {
    const Step& step = stage.steps[0];
    const Dispatch& next = step.dispatches[0];
    if (step.primitive->aliasing != Aliasing::region || step.dispatches.size() > 1 ||
        step.outputs[0].allocation != Allocation::in_place || step.outputs[0].reuses != buffer ||
        reads(next, buffer, written, shape))
      return false;
    const Box rewritten = bounds_of(next, next.kernel->first_store(), shape);
    if (rewritten.volume() == elements_of(next) && rewritten.contains(written)) return true;
    buffer = step.outputs[0].buffer;
  }
  return false;
}

}  // namespace

void drop_dead_copies(Executable& executable, const Function& function) {
  for (std::span stages = executable.stages; !stages.empty(); stages = stages.subspan(1)) {
    std::vector<Dispatch>& dispatches = stages[0].steps[0].dispatches;
    // The last is the assignment's own.
    for (std::size_t i = dispatches.size() - 1; i-- > 0;) {
      if (is_dead_copy(dispatches[i], stages, function))
        dispatches.erase(dispatches.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }
}

}  // namespace ingot::plan
