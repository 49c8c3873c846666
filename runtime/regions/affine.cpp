#include "runtime/regions/affine.hpp"

#include <cstdlib>
#include <numeric>

#include "jit/support/integers.hpp"
#include "jit/support/small_buffer.hpp"

namespace ingot::regions {

using graph::Strided;

namespace {

using ExtentsRef = std::span<const dim_t>;
using Steps = SmallBuffer<dim_t, max_rank>;

WalkRef ref_of(const Affine& walk) { return {walk.offset, walk.strides}; }

Range reach_of(WalkRef walk, ExtentsRef extents) {
  Range range{walk.offset, walk.offset};
  for (std::size_t i = 0; i < extents.size(); ++i) {
    (walk.strides[i] < 0 ? range.low : range.high) += walk.strides[i] * (extents[i] - 1);
  }
  return range;
}

// The walk's coordinate along an axis of this length whose neighbours lie `unit` apart, if it is
// affine. Its strides go to `steps`.
std::optional<WalkRef> coordinate_of(WalkRef walk, ExtentsRef extents, dim_t unit, dim_t length,
                                     dim_t* steps) {
  const auto coordinate = [&](dim_t position) {
    const dim_t above = unit == 1 ? position : position / unit;
    return above >= 0 && above < length ? above : above % length;
  };
  const WalkRef found{coordinate(walk.offset), {steps, extents.size()}};
  for (std::size_t i = 0; i < extents.size(); ++i) {
    // Guessed from the first step. Staying within the axis then proves it for all of them.
    const bool stays = extents[i] == 1 || walk.strides[i] == 0;
    steps[i] = stays ? 0 : coordinate(walk.offset + walk.strides[i]) - found.offset;
    dim_t span = 0;
    if (__builtin_mul_overflow(extents[i] - 1, std::abs(steps[i]), &span) || span > length)
      return std::nullopt;
  }
  const Range range = reach_of(found, extents);
  return range.low >= 0 && range.high < length ? std::optional(found) : std::nullopt;
}

bool are_apart(WalkRef x, WalkRef y, ExtentsRef extents) {
  if (!reach_of(x, extents).meets(reach_of(y, extents))) return true;
  dim_t lattice = 0;
  for (std::size_t i = 0; i < extents.size(); ++i)
    lattice = std::gcd(lattice, std::gcd(x.strides[i], y.strides[i]));
  return lattice > 1 && (x.offset - y.offset) % lattice != 0;
}

}  // namespace

Affine affine_of(const Strided& view) {
  Affine walk{view.offset};
  for (dim_t i = 0; i < view.shape.size(); ++i)
    walk.strides.push_back(view.shape[i] == 1 ? 0 : view.strides[i]);
  return walk;
}

Range range_of(const Affine& walk, const Extents& extents) {
  return reach_of(ref_of(walk), extents);
}

std::optional<std::vector<Affine>> coordinates(const Affine& walk, const Extents& extents,
                                               const Shape& shape) {
  std::vector<Affine> along(as_size(shape.size()));
  dim_t unit = 1;
  for (dim_t axis = shape.size(); axis-- > 0; unit *= shape[axis]) {
    auto& [offset, strides] = along[as_size(axis)];
    strides.resize(extents.size());
    const auto found = coordinate_of(ref_of(walk), extents, unit, shape[axis], strides.data());
    if (!found) return std::nullopt;
    offset = found->offset;
  }
  return along;
}

Strided simplified(const Strided& view) {
  Strided simple{.offset = view.offset};
  for (dim_t i = 0; i < view.shape.size(); ++i) {
    if (view.shape[i] == 1) continue;
    const dim_t last = simple.shape.size() - 1;
    if (last >= 0 && simple.strides[last] == view.strides[i] * view.shape[i]) {
      simple.shape[last] *= view.shape[i];
      simple.strides[last] = view.strides[i];
    } else {
      simple.add_axis(view.shape[i], view.strides[i]);
    }
  }
  return simple;
}

std::optional<dim_t> compose_into(WalkRef walk, ExtentsRef extents, const Strided& view,
                                  std::span<dim_t> strides) {
  Steps steps(extents.size());
  std::ranges::fill(strides, 0);
  dim_t offset = view.offset;
  dim_t unit = 1;
  for (dim_t axis = view.shape.size(); axis-- > 0; unit *= view.shape[axis]) {
    const auto along = coordinate_of(walk, extents, unit, view.shape[axis], steps.data());
    if (!along) return std::nullopt;
    offset += along->offset * view.strides[axis];
    for (std::size_t i = 0; i < extents.size(); ++i) strides[i] += steps[i] * view.strides[axis];
  }
  return offset;
}

std::optional<Affine> compose(const Affine& walk, const Extents& extents, const Strided& view) {
  Extents strides(extents.size());
  const auto offset = compose_into(ref_of(walk), extents, view, strides);
  return offset ? std::optional(Affine{*offset, std::move(strides)}) : std::nullopt;
}

bool disjoint(WalkRef a, WalkRef b, ExtentsRef extents, const Shape& shape) {
  if (are_apart(a, b, extents)) return true;
  Steps steps_a(extents.size()), steps_b(extents.size());
  bool found = false;
  dim_t unit = 1;
  for (dim_t axis = shape.size(); axis-- > 0; unit *= shape[axis]) {
    const auto along_a = coordinate_of(a, extents, unit, shape[axis], steps_a.data());
    const auto along_b = coordinate_of(b, extents, unit, shape[axis], steps_b.data());
    if (!along_a || !along_b) return false;
    found = found || are_apart(*along_a, *along_b, extents);
  }
  return found;
}

bool disjoint(const Affine& a, const Affine& b, const Extents& extents, const Shape& shape) {
  return disjoint(ref_of(a), ref_of(b), extents, shape);
}

std::optional<std::vector<Strided>> complement(const Strided& region, const Shape& shape) {
  const Extents extents = extents_of(region.shape);
  const auto along = coordinates(affine_of(region), extents, shape);
  if (!along) return std::nullopt;
  std::vector<Strided> pieces;
  Strided box = Strided::whole(shape);
  for (dim_t axis = 0; axis < shape.size(); ++axis) {
    const auto narrowed = [&](Range range) {
      Strided piece = box;
      piece.shape[axis] = range.count();
      piece.offset += range.low * box.strides[axis];
      return piece;
    };
    const Range inside = range_of((*along)[as_size(axis)], extents);
    const Range below{0, inside.low - 1}, above{inside.high + 1, shape[axis] - 1};
    if (below.count() > 0) pieces.push_back(narrowed(below));
    if (above.count() > 0 && above.count() == below.count() && shape.size() < max_rank) {
      pieces.back().add_axis(2, above.low * box.strides[axis]);  // opposite faces are one piece
    } else if (above.count() > 0) {
      pieces.push_back(narrowed(above));
    }
    box = narrowed(inside);
  }
  // The region's positions are distinct, so it is its bounding box if it has as many.
  if (graph::volume(box.shape) != graph::volume(region.shape)) return std::nullopt;
  return pieces;
}

}  // namespace ingot::regions
