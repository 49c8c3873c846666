#include "runtime/regions/affine.hpp"

#include <cstdlib>
#include <numeric>

#include "jit/support/integers.hpp"

namespace ingot::regions {

using graph::Strided;

Affine affine_of(const Strided& view) {
  Affine walk{view.offset};
  for (dim_t i = 0; i < view.shape.size(); ++i)
    walk.strides.push_back(view.shape[i] == 1 ? 0 : view.strides[i]);
  return walk;
}

Range range_of(const Affine& walk, const Extents& extents) {
  Range range{walk.offset, walk.offset};
  for (std::size_t i = 0; i < extents.size(); ++i) {
    (walk.strides[i] < 0 ? range.low : range.high) += walk.strides[i] * (extents[i] - 1);
  }
  return range;
}

std::optional<std::vector<Affine>> coordinates(const Affine& walk, const Extents& extents,
                                               const Shape& shape) {
  std::vector<Affine> along(as_size(shape.size()));
  dim_t unit = 1;
  for (dim_t axis = shape.size(); axis-- > 0; unit *= shape[axis]) {
    const auto coordinate = [&](dim_t position) { return position / unit % shape[axis]; };
    Affine& found = along[as_size(axis)];
    found.offset = coordinate(walk.offset);
    for (std::size_t i = 0; i < extents.size(); ++i) {
      // Guessed from the first step. Staying within the axis then proves it for all of them.
      const dim_t step =
          extents[i] == 1 ? 0 : coordinate(walk.offset + walk.strides[i]) - found.offset;
      if (step != 0 && extents[i] - 1 > shape[axis] / std::abs(step)) return std::nullopt;
      found.strides.push_back(step);
    }
    const Range range = range_of(found, extents);
    if (range.low < 0 || range.high >= shape[axis]) return std::nullopt;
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

std::optional<Affine> compose(const Affine& walk, const Extents& extents, const Strided& view) {
  const auto along = coordinates(walk, extents, view.shape);
  if (!along) return std::nullopt;
  Affine result{view.offset, std::vector<dim_t>(extents.size())};
  for (dim_t axis = 0; axis < view.shape.size(); ++axis) {
    const Affine& coordinate = (*along)[as_size(axis)];
    result.offset += coordinate.offset * view.strides[axis];
    for (std::size_t i = 0; i < extents.size(); ++i)
      result.strides[i] += coordinate.strides[i] * view.strides[axis];
  }
  return result;
}

bool disjoint(const Affine& a, const Affine& b, const Extents& extents, const Shape& shape) {
  const auto apart = [&](const Affine& x, const Affine& y) {
    dim_t lattice = 0;
    for (std::size_t i = 0; i < extents.size(); ++i)
      lattice = std::gcd(lattice, std::gcd(x.strides[i], y.strides[i]));
    const bool interleaved = lattice > 1 && (x.offset - y.offset) % lattice != 0;
    return interleaved || !range_of(x, extents).meets(range_of(y, extents));
  };
  if (apart(a, b)) return true;
  const auto along_a = coordinates(a, extents, shape);
  const auto along_b = coordinates(b, extents, shape);
  for (std::size_t axis = 0; along_a && along_b && axis < along_a->size(); ++axis) {
    if (apart((*along_a)[axis], (*along_b)[axis])) return true;
  }
  return false;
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
