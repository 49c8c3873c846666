#include "runtime/ops/slices.hpp"

#include <algorithm>
#include <utility>

#include "jit/support/integers.hpp"
#include "runtime/graph/node.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/ops/nodes.hpp"

namespace ingot {
namespace {

using Origin = Position::Origin;

// May lie outside the axis.
dim_t locate(Position position, dim_t extent) {
  const bool from_end = position.origin() == Origin::end || position.value() < 0;
  return std::min(position.value(), graph::max_elements) + (from_end ? extent : 0);
}

void take_element(graph::Strided& view, Position position, dim_t axis, dim_t extent, dim_t stride) {
  const dim_t at = locate(position, extent);
  if (position.origin() == Origin::open)
    reject("slice", "an open bound names no element of axis {}", axis);
  if (at < 0 || at >= extent) {
    const bool from_end = position.origin() == Origin::end;
    reject("slice", "index {} is out of range for axis {} of extent {}",
           from_end ? fmt::format("end{:+}", position.value()) : fmt::to_string(position.value()),
           axis, extent);
  }
  view.offset += at * stride;
}

void take_range(graph::Strided& view, const Index& index, dim_t axis, dim_t extent, dim_t stride) {
  if (index.step() == 0) reject("slice", "expected a step other than 0 on axis {}", axis);
  const dim_t step = std::clamp(index.step(), -extent - 1, extent + 1);
  const dim_t low = step > 0 ? 0 : -1;
  const dim_t high = low + extent;
  const auto bound = [&](Position position, dim_t open) {
    return position.origin() == Origin::open ? open
                                             : std::clamp(locate(position, extent), low, high);
  };
  const dim_t start = bound(index.start(), step > 0 ? low : high);
  const dim_t stop = bound(index.stop(), step > 0 ? high : low);
  const dim_t reach = stop - start + step + (step > 0 ? -1 : 1);
  const dim_t count = std::max<dim_t>(step == 1 ? reach : reach / step, 0);
  view.offset += count > 0 ? start * stride : 0;
  view.add_axis(count, count > 1 ? step * stride : 0);
}

// The arguments of a call, less the defaults that pad it.
class Given {
 public:
  Given(std::initializer_list<const Index*> padded) {
    for (const Index* index : padded) {
      if (index->kind() == Index::Kind::absent) break;
      std::construct_at(&indices_[count_++], *index);
    }
  }

  operator std::span<const Index>() const { return {indices_.data(), count_}; }

 private:
  union {  // which leaves the unused ones uninitialised
    std::array<Index, max_rank> indices_;
  };
  std::size_t count_ = 0;
};

}  // namespace

graph::Strided ops::resolve(std::span<const Index> indices, const Shape& shape) {
  dim_t named = 0;
  dim_t ellipses = 0;
  for (const Index& index : indices) {
    named += index.kind() == Index::Kind::range || index.kind() == Index::Kind::element ? 1 : 0;
    ellipses += index.kind() == Index::Kind::ellipsis ? 1 : 0;
  }
  if (named > shape.size())
    reject("slice", "expected at most {} indices for shape {}, got {}", shape.size(), shape, named);
  if (ellipses > 1) reject("slice", "expected at most one ellipsis");
  const graph::Strides strides = graph::row_major_strides(shape);
  graph::Strided view;
  dim_t axis = 0;
  const auto take_whole = [&](dim_t until) {
    for (; axis < until; ++axis) view.add_axis(shape[axis], strides[as_size(axis)]);
  };
  for (const Index& index : indices) {
    if (index.kind() == Index::Kind::newaxis) view.add_axis(1, 0);
    if (index.kind() == Index::Kind::ellipsis) take_whole(axis + shape.size() - named);
    if (index.kind() == Index::Kind::element) {
      take_element(view, index.start(), axis, shape[axis], strides[as_size(axis)]);
      ++axis;
    }
    if (index.kind() == Index::Kind::range) {
      take_range(view, index, axis, shape[axis], strides[as_size(axis)]);
      ++axis;
    }
  }
  take_whole(shape.size());
  return view;
}

#define INGOT_GIVEN \
  Given({&i0, &i1, &i2, &i3, &i4, &i5, &i6, &i7, &i8_, &i9, &i10, &i11, &i12, &i13, &i14, &i15})

Slice Array::operator()(INGOT_INDICES()) & { return slice(INGOT_GIVEN); }
Array Array::operator()(INGOT_INDICES()) const& { return slice(INGOT_GIVEN); }
Array Slice::operator()(INGOT_INDICES()) const { return slice(INGOT_GIVEN); }

Slice Array::slice(std::span<const Index> indices) & {
  return {*this, ops::resolve(indices, graph::node_of(*this).shape)};
}

Array Array::slice(std::span<const Index> indices) const& {
  return nodes::view(*this, ops::resolve(indices, graph::node_of(*this).shape));
}

Slice::Slice(Array& parent, const graph::Strided& region)
    : Array(nodes::view(parent, region)),
      parent_(parent),
      extents_(region.shape),
      strides_(region.strides),
      offset_(region.offset) {}

}  // namespace ingot
