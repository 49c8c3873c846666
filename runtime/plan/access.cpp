#include "runtime/plan/access.hpp"

#include <algorithm>

#include "jit/kernel/fourier/epilogue.hpp"

namespace ingot::plan {

Affine walk_of(const Dispatch& dispatch, std::size_t operand) {
  const jit::Geometry& geometry = dispatch.geometry;
  Affine walk{dispatch.operands[operand].offset};
  walk.strides.reserve(geometry.kept.size() + geometry.inner.size());
  for (const auto* axes : {&geometry.kept, &geometry.inner}) {
    for (const jit::Axis& axis : *axes) walk.strides.push_back(axis.strides[operand]);
  }
  return walk;
}

Extents extents_of(const Dispatch& dispatch) { return primitives::extents_of(dispatch.geometry); }

Extents extents_of(const Dispatch& dispatch, std::size_t operand) {
  Extents extents = extents_of(dispatch);
  const jit::Kernel& kernel = *dispatch.kernel;
  const std::size_t first_resized = kernel.pattern == jit::Pattern::transform
                                        ? jit::fourier::first_epilogue_input(kernel)
                                        : kernel.first_output();
  if (dispatch.primitive->resizes_inner && operand >= first_resized)
    extents.back() = dispatch.geometry.output_end;
  return extents;
}

Box whole_box(const Dispatch& dispatch) {
  const jit::Geometry& geometry = dispatch.geometry;
  const Box box = Box::whole(extents_of(dispatch)).leading(geometry.kept.size());
  return geometry.inner.empty() ? box : box.with({0, volume(geometry.inner) - 1});
}

Box written_box(const Dispatch& dispatch) {
  const jit::Geometry& geometry = dispatch.geometry;
  Box box = whole_box(dispatch);
  if (geometry.inner.empty() || geometry.output_end == 0) return box;
  return box.leading(geometry.kept.size()).with({geometry.output_begin, geometry.output_end - 1});
}

std::vector<Box> pieces_of(const Dispatch& dispatch, const Box& box) {
  if (dispatch.geometry.inner.size() <= 1) return {box};
  const Extents extents = extents_of(dispatch);
  std::vector<Box> found =
      boxes_of(box.along(box.rank() - 1),
               Extents(extents.begin() + std::ssize(box.count) - 1, extents.end()));
  for (Box& piece : found) {
    piece.first.insert(piece.first.begin(), box.first.begin(), box.first.end() - 1);
    piece.count.insert(piece.count.begin(), box.count.begin(), box.count.end() - 1);
  }
  return found;
}

std::vector<Box> pieces_read(const Dispatch& dispatch, const Box& box) {
  return pieces_of(dispatch, dispatch.primitive->needed(dispatch.geometry, box));
}

Range reach(const Dispatch& dispatch, std::size_t operand, const Box& piece) {
  Affine walk = walk_of(dispatch, operand);
  walk.offset = offset_at(walk, piece);
  return range_of(walk, piece.count);
}

std::optional<std::vector<Affine>> written_coordinates(const Dispatch& dispatch,
                                                       const Extents& extents) {
  const std::size_t written = dispatch.kernel->first_store();
  auto along =
      coordinates(walk_of(dispatch, written), extents_of(dispatch, written), Shape(extents));
  const auto follows_one_axis = [](const Affine& coordinate) {
    return std::ranges::count(coordinate.strides, 0) + 1 >= std::ssize(coordinate.strides);
  };
  return along && std::ranges::all_of(*along, follows_one_axis) ? along : std::nullopt;
}

Writing::Writing(const Dispatch& dispatch, const Extents& extents)
    : all_(written_box(dispatch)),
      rank_(extents_of(dispatch).size()),
      coordinates_(*written_coordinates(dispatch, extents)) {
  for (const Affine& coordinate : coordinates_)
    reach_.push_back(range_of(coordinate, extents_of(dispatch, dispatch.kernel->first_store())));
}

std::optional<Writers> Writing::writers_of(const Box& target, const Affine& layout) const {
  // Most parts of a long concatenation end here.
  for (std::size_t axis = 0; axis < reach_.size(); ++axis) {
    if (!reach_[axis].meets(target.along(axis))) return std::nullopt;
  }
  std::optional<Box> box = preimage(target, coordinates_, all_);
  if (!box) return std::nullopt;
  return Writers{std::move(*box), walk_of(coordinates_, layout, rank_)};
}

std::span<const ir::Storage> fields_of(const jit::Kernel& kernel) {
  return kernel.outputs.empty() ? kernel.stores : kernel.outputs;
}

bool can_overwrite(const Dispatch& dispatch, std::size_t store, std::size_t buffer,
                   const Shape& shape) {
  if (std::ranges::count(dispatch.tables, buffer) > 0) return false;
  const Affine writing = walk_of(dispatch, store);
  for (std::size_t i = 0; i < dispatch.kernel->first_store(); ++i) {
    if (dispatch.operands[i].buffer != buffer) continue;
    const Affine reading = walk_of(dispatch, i);
    if (reading != writing && !disjoint(reading, writing, extents_of(dispatch), shape))
      return false;
  }
  return true;
}

bool can_overwrite(const Step& step, std::size_t output, std::size_t buffer, const Shape& shape) {
  return std::ranges::all_of(step.dispatches, [&](const Dispatch& dispatch) {
    const std::size_t inputs = dispatch.kernel->first_store();
    // What lies outside its own box may be in another.
    for (std::size_t i = 0; step.in_boxes && i < inputs; ++i) {
      if (dispatch.operands[i].buffer == buffer &&
          walk_of(dispatch, i) != walk_of(dispatch, inputs + output))
        return false;
    }
    return can_overwrite(dispatch, inputs + output, buffer, shape);
  });
}

dim_t sweeps_over(const Dispatch& dispatch, std::size_t input, const Box& piece) {
  const Extents& extents = piece.count;
  const Affine walk = walk_of(dispatch, input);
  dim_t sweeps = 1;
  dim_t outside = 1;
  for (std::size_t i = 0; i < extents.size(); ++i) {
    if (walk.strides[i] == 0) {
      outside *= extents[i];
    } else {
      sweeps = outside;
    }
  }
  return sweeps;
}

}  // namespace ingot::plan
