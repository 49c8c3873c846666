#include "runtime/plan/access.hpp"

#include <algorithm>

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

Box whole_box(const Dispatch& dispatch) {
  const jit::Geometry& geometry = dispatch.geometry;
  const Box box = Box::whole(extents_of(dispatch)).leading(geometry.kept.size());
  return geometry.inner.empty() ? box : box.with({0, volume(geometry.inner) - 1});
}

Range reach(const Dispatch& dispatch, std::size_t operand, const Box& piece) {
  Affine walk = walk_of(dispatch, operand);
  walk.offset = offset_at(walk, piece);
  return range_of(walk, piece.count);
}

std::optional<std::vector<Affine>> written_coordinates(const Dispatch& dispatch,
                                                       const Extents& extents) {
  auto along = coordinates(walk_of(dispatch, dispatch.kernel->first_store()), extents_of(dispatch),
                           Shape(extents));
  const auto follows_one_axis = [](const Affine& coordinate) {
    return std::ranges::count(coordinate.strides, 0) + 1 >= std::ssize(coordinate.strides);
  };
  return along && std::ranges::all_of(*along, follows_one_axis) ? along : std::nullopt;
}

std::optional<Writers> writers_of(const Dispatch& dispatch, const Extents& extents,
                                  const Box& target, const Affine& layout) {
  const std::vector<Affine> along = *written_coordinates(dispatch, extents);
  std::optional<Box> box = preimage(target, along, whole_box(dispatch));
  if (!box) return std::nullopt;
  Affine walk{layout.offset, Extents(extents_of(dispatch).size())};
  for (std::size_t axis = 0; axis < along.size(); ++axis) {
    walk.offset += along[axis].offset * layout.strides[axis];
    for (std::size_t i = 0; i < walk.strides.size(); ++i)
      walk.strides[i] += along[axis].strides[i] * layout.strides[axis];
  }
  return Writers{std::move(*box), std::move(walk)};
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

std::optional<dim_t> near_offset(const Dispatch& dispatch, std::size_t input,
                                 const Function& function) {
  if (dispatch.primitive->dependence != Dependence::pointwise) return std::nullopt;
  const std::size_t store = dispatch.kernel->first_store();
  const Value& read = function[*dispatch.operands[input].buffer];
  const Value& written = function[*dispatch.operands[store].buffer];
  const dim_t offset = dispatch.operands[input].offset - dispatch.operands[store].offset;
  const bool follows = read.size == written.size && read.bytes() == written.bytes() &&
                       walk_of(dispatch, input).strides == walk_of(dispatch, store).strides;
  return follows && std::abs(offset) <= read.size / 16 ? std::optional(offset) : std::nullopt;
}

dim_t sweeps_over(const Dispatch& dispatch, std::size_t input) {
  const Extents extents = extents_of(dispatch);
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
