#include "runtime/plan/dead_copies.hpp"

#include <algorithm>

#include "jit/support/integers.hpp"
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

// Whether what the first stage writes in a box is overwritten before anything reads it.
bool is_dead(const Box& written, std::span<const Stage> stages, const Shape& shape) {
  std::size_t buffer = stages[0].steps[0].outputs[0].buffer;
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

bool is_dead(const Dispatch& copy, std::span<const Stage> stages, const Shape& shape) {
  const std::size_t store = copy.kernel->first_store();
  const auto pair = std::ranges::find(copy.geometry.kept, 2, &jit::Axis::extent);
  if (pair == copy.geometry.kept.end())
    return is_dead(bounds_of(copy, store, shape), stages, shape);
  // Opposite faces share a dispatch.
  Dispatch face = copy;
  face.geometry.kept[as_size(pair - copy.geometry.kept.begin())].extent = 1;
  if (!is_dead(face, stages, shape)) return false;
  face.operands[store].offset += pair->strides[store];
  return is_dead(face, stages, shape);
}

}  // namespace

void drop_dead_copies(Executable& executable, const Function& function) {
  for (std::span stages = executable.stages; !stages.empty(); stages = stages.subspan(1)) {
    std::vector<Dispatch>& dispatches = stages[0].steps[0].dispatches;
    const Output& output = stages[0].steps[0].outputs[0];
    if (output.allocation != Allocation::base_overlaps &&
        output.allocation != Allocation::base_needed)
      continue;
    // The last is the assignment's own.
    for (std::size_t i = dispatches.size() - 1; i-- > 0;) {
      if (is_dead(dispatches[i], stages, function[output.buffer].shape))
        dispatches.erase(dispatches.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }
}

}  // namespace ingot::plan
