// The generator's shapes and slices, and how it makes an array fit a shape.
#include <algorithm>

#include "test/support/naive/assemble.hpp"
#include "test/support/programs/generator.hpp"

namespace ingot::test::programs {

dim_t bulk_of(const Shape& shape) {
  dim_t bulk = 1;
  for (const dim_t extent : shape) bulk *= std::max<dim_t>(extent, 1);
  return bulk;
}

bool broadcasts(const Shape& from, const Shape& to) {
  if (from.size() > to.size()) return false;
  for (dim_t axis = -from.size(); axis < 0; ++axis) {
    if (from[axis] != 1 && from[axis] != to[axis]) return false;
  }
  return true;
}

Shape inserted(const Shape& shape, dim_t axis, dim_t extent) {
  std::vector<dim_t> extents(shape.begin(), shape.end());
  extents.insert(extents.begin() + axis, extent);
  return extents;
}

Shape without(const Shape& shape, dim_t axis) {
  std::vector<dim_t> extents(shape.begin(), shape.end());
  extents.erase(extents.begin() + axis);
  return extents;
}

dim_t Generator::any_extent(dim_t most) {
  constexpr std::array awkward{1,   1,    2,    2,    3,    3,    4,     5,     7,    8,
                               9,   15,   16,   17,   31,   33,   63,    64,    65,   129,
                               257, 1023, 1024, 1025, 2049, 5121, 32767, 32769, 65537};
  most = std::max<dim_t>(most, 1);
  dim_t extent = dice.one_in(5) ? dice.between(1, most) : most + 1;
  while (extent > most) extent = dice.pick(awkward);
  // The last choice stands for 0, so that shrinking makes for 1.
  return (choose(most + 1, dice.one_in(60) ? most : extent - 1) + 1) % (most + 1);
}

dim_t Generator::extent_beside(const Shape& shape) {
  return any_extent(2 * style.size / bulk_of(shape));
}

Shape Generator::any_shape() {
  Shape shape;
  for (dim_t rank = choose(6, dice.pick(std::array{0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 5}));
       rank > 0; --rank) {
    const dim_t room = std::max<dim_t>(style.size / bulk_of(shape), 1);
    const bool fills = rank == 1 && dice.one_in(2);
    const dim_t least = fills ? room / 2 : 0;
    const dim_t extent = choose(2, fills ? 1 : 0) == 1 ? 1 + choose(room, dice.between(least, room))
                                                       : any_extent(room);
    shape = inserted(shape, below(shape.size() + 1), extent);
  }
  return shape;
}

Shape Generator::broadcastable(const Shape& shape) {
  if (!one_in(3)) return shape;
  Shape smaller;
  for (dim_t axis = one_in(2) ? below(shape.size() + 1) : 0; axis < shape.size(); ++axis) {
    smaller.push_back(one_in(2) ? 1 : shape[axis]);
  }
  return smaller;
}

Shape Generator::shuffled_axes(dim_t rank) {
  Shape axes;
  for (dim_t axis = 0; axis < rank; ++axis) axes = inserted(axes, axis - below(axis + 1), axis);
  return axes;
}

Index Generator::range_within(dim_t length, dim_t extent) {
  if (length == 0) return {extent, 0};
  const dim_t widest = length == 1 ? 3 : std::min<dim_t>(5, (extent - 1) / (length - 1));
  const dim_t step = 1 + choose(widest, dice.one_in(2) ? 0 : dice.below(widest));
  const dim_t span = (length - 1) * step;
  const dim_t first = below(extent - span);
  if (one_in(5)) return {first + span - extent, first == 0 ? Position{} : first - 1, -step};
  return {first, ingot::end - (extent - first - span - 1), step};
}

std::vector<Index> Generator::any_slice(const Shape& shape) {
  std::vector<Index> indices;
  const dim_t first_axis = shape.empty() || one_in(6) ? below(shape.size() + 1) : -1;
  if (first_axis >= 0) indices.push_back(ellipsis);
  for (dim_t axis = std::max<dim_t>(first_axis, 0); axis < shape.size(); ++axis) {
    const dim_t extent = shape[axis];
    if (one_in(20)) indices.push_back(newaxis);
    const dim_t kind = extent == 0 ? 0 : below(5);
    if (kind == 0) {
      indices.emplace_back();
    } else if (kind == 1) {
      indices.emplace_back(spelled(below(extent), extent));
    } else {
      const dim_t fewer = choose(extent + 1, dice.below(dice.one_in(2) ? 3 : extent + 1));
      indices.push_back(range_within(extent - fewer, extent));
    }
  }
  return indices;
}

/// Part of `source`, which has at least as many elements as `shape`.
Term Generator::window(const Term& source, const Shape& shape) {
  const dim_t rank = source->host.shape.size();
  Term a = one_in(5) ? permuted(source, shuffled_axes(rank)) : source;
  if (a->host.shape == shape && !one_in(6)) return a;
  std::vector<Index> indices;
  dim_t matched = 0;
  for (const dim_t extent : a->host.shape) {
    if (matched < shape.size() && shape[matched] <= extent) {
      indices.push_back(range_within(shape[matched++], extent));
    } else if (extent > 0) {
      indices.emplace_back(below(extent));
    }
  }
  if (matched == shape.size() && std::ssize(indices) == rank) return sliced(a, indices);
  const dim_t size = a->host.size();
  if (size == count_of(shape)) return reshaped(a, shape);
  return reshaped(sliced(reshaped(a, {size}), {range_within(count_of(shape), size)}), shape);
}

Term Generator::fit(const Term& a, const Shape& shape) {
  const dim_t size = a->host.size();
  if (size >= count_of(shape)) return window(a, shape);
  if (size == 0) return leaf(shape);
  const Term flat = reshaped(a, {size});
  const Shape copies{(count_of(shape) + size - 1) / size};
  return window(CALL(tile, naive::tile(flat->host, copies), flat, copies), shape);
}

}  // namespace ingot::test::programs
