#include "runtime/plan/routes.hpp"

#include <algorithm>
#include <bit>

#include "runtime/graph/gather.hpp"

namespace ingot::plan {
namespace {

using graph::Strided;

bool repeats_one_element(const Strided& view) {
  return std::ranges::all_of(view.strides, [](dim_t stride) { return stride == 0; });
}

// A walk through a simplified view's elements as one through its base's, if that is affine.
std::optional<Affine> follow(const Affine& walk, const Extents& extents, const Strided& view) {
  if (repeats_one_element(view)) return Affine{view.offset, Extents(extents.size())};
  return view.is_sequential() ? walk : compose(walk, extents, view);
}

Route through_index(Hop& hop, Route route, const graph::Function& function, const Space& space) {
  const graph::Value& gather = function[hop.view];
  const graph::Value& base = function[gather.operands[0]];
  if (gather.recipe.axes == 0) return at_index(base.size, space);
  const int axis = std::countr_zero(gather.recipe.axes);
  hop.kept = (1U << route.indices.size()) - 1;
  route.indices.push_back({base.shape[axis], Strided::whole(base.shape).strides[axis]});
  return route;
}

}  // namespace

bool Route::stands() const {
  return walk.offset == 0 && std::ranges::count(walk.strides, 0) == std::ssize(walk.strides);
}

std::pair<Affine, Extents> Route::with_indices(const Space& space) const {
  std::pair whole(walk, space.extents());
  for (const Index& index : indices) {
    whole.first.strides.push_back(index.stride);
    whole.second.push_back(index.extent);
  }
  return whole;
}

std::pair<Route, std::uint32_t> Route::along(Affine with_indices) const {
  const std::size_t rank = walk.strides.size();
  std::pair<Route, std::uint32_t> found{{std::move(with_indices)}, 0};
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const dim_t stride = found.first.walk.strides[rank + i];
    if (stride == 0) continue;
    found.first.indices.push_back({indices[i].extent, stride});
    found.second |= 1U << i;
  }
  found.first.walk.strides.resize(rank);
  return found;
}

Route at_index(dim_t extent, const Space& space) {
  return {Affine{0, Extents(space.extents().size())}, {{extent, 1}}};
}

Strided map_of(const Hop& hop, const graph::Function& function) {
  const graph::Value& value = function[hop.view];
  if (hop.through == Hop::Through::view) return regions::simplified(value.view);
  if (hop.through == Hop::Through::part) return regions::simplified(part_layout(value, hop.part));
  return regions::simplified(graph::line_starts(function[value.operands[0]].shape, value.shape,
                                                std::countr_zero(value.recipe.axes)));
}

Route advance(Hop& hop, const Route& route, const graph::Function& function, const Space& space) {
  constexpr std::size_t most_indices = 16;
  hop.kept = 0;
  hop.divides = false;
  if (hop.through == Hop::Through::index) return through_index(hop, route, function, space);
  const Strided map = map_of(hop, function);
  if (route.indices.empty()) {
    if (auto walk = follow(route.walk, space.extents(), map)) return {std::move(*walk)};
  } else if (route.indices.size() < most_indices) {
    const auto [above, extents] = route.with_indices(space);
    if (auto walk = follow(above, extents, map)) {
      auto [below, kept] = route.along(std::move(*walk));
      hop.kept = kept;
      return std::move(below);
    }
  }
  hop.divides = true;
  return at_index(range_of(regions::affine_of(map), regions::extents_of(map.shape)).high + 1,
                  space);
}

Strided part_layout(const graph::Value& value, regions::Range part) {
  const int axis = std::countr_zero(value.recipe.axes);
  Shape stored = value.shape;
  stored[axis] = part.count();
  const Shape strides = Strided::whole(stored).strides;
  return {value.shape, strides, -part.low * strides[axis]};
}

}  // namespace ingot::plan
