#include "test/support/naive/views.hpp"

#include <algorithm>
#include <numeric>

#include "test/support/naive/elementwise.hpp"

namespace ingot::test::naive {
namespace {

dim_t resolve(Position position, dim_t extent) {
  const bool from_end = position.origin() == Position::Origin::end || position.value() < 0;
  return position.value() + (from_end ? extent : 0);
}

/// The places on an axis that a range visits.
std::vector<dim_t> places_of(const Index& range, dim_t extent) {
  const bool forwards = range.step() > 0;
  const dim_t low = forwards ? 0 : -1;
  const dim_t high = low + extent;
  const auto bound = [&](Position position, dim_t open) {
    if (position.origin() == Position::Origin::open) return open;
    return std::clamp(resolve(position, extent), low, high);
  };
  const dim_t stop = bound(range.stop(), forwards ? high : low);
  std::vector<dim_t> places;
  for (dim_t i = bound(range.start(), forwards ? low : high); forwards ? i < stop : i > stop;
       i += range.step()) {
    places.push_back(i);
  }
  return places;
}

/// The indices with whole axes in place of the ellipsis, or else at the end.
std::vector<Index> spelled_out(std::vector<Index> indices, dim_t rank) {
  const auto has_kind = [](Index::Kind kind) {
    return [kind](const Index& index) { return index.kind() == kind; };
  };
  const dim_t used = std::ranges::count_if(indices, has_kind(Index::Kind::range)) +
                     std::ranges::count_if(indices, has_kind(Index::Kind::element));
  auto place = std::ranges::find_if(indices, has_kind(Index::Kind::ellipsis));
  if (place != indices.end()) place = indices.erase(place);
  indices.insert(place, static_cast<std::size_t>(rank - used), Index{});
  return indices;
}

}  // namespace

Host gather(const Host& a, const Shape& shape, const std::function<Shape(const Shape&)>& source) {
  Host result{a.dtype, shape, {}};
  Shape at = shape;
  for (dim_t i = 0, count = count_of(shape); i < count; ++i) {
    for (dim_t axis = shape.size() - 1, rest = i; axis >= 0; rest /= shape[axis--]) {
      at[axis] = rest % shape[axis];
    }
    const Shape from = source(at);
    dim_t position = 0;
    for (dim_t axis = 0; axis < a.shape.size(); ++axis) {
      position = position * a.shape[axis] + from[axis];
    }
    result.bits.push_back(a.bits.at(static_cast<std::size_t>(position)));
    if (is_complex(a.dtype)) result.imag.push_back(a.imag[static_cast<std::size_t>(position)]);
  }
  return result;
}

Host reshape(Host a, const Shape& shape) {
  a.shape = shape;
  return a;
}

Host permute_dims(const Host& a, const Shape& axes) {
  Shape shape;
  for (const dim_t axis : axes) shape.push_back(a.shape[axis]);
  return gather(a, shape, [&](const Shape& at) {
    Shape from = at;
    for (dim_t axis = 0; axis < at.size(); ++axis) from[axes[axis]] = at[axis];
    return from;
  });
}

Host broadcast_to(const Host& a, const Shape& shape) {
  if (a.shape == shape) return a;
  return gather(a, shape, [&](const Shape& at) {
    Shape from = a.shape;
    for (dim_t axis = 0; axis < from.size(); ++axis) {
      from[axis] = a.shape[axis] == 1 ? 0 : at[axis + at.size() - from.size()];
    }
    return from;
  });
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape longer = a.size() > b.size() ? a : b;
  const Shape& shorter = a.size() > b.size() ? b : a;
  for (dim_t axis = 0; axis < shorter.size(); ++axis) {
    if (shorter[axis] != 1) longer[axis + longer.size() - shorter.size()] = shorter[axis];
  }
  return longer;
}

Host diagonal(const Host& a, dim_t offset, dim_t axis1, dim_t axis2) {
  const dim_t first_row = std::max<dim_t>(-offset, 0);
  const dim_t first_column = std::max<dim_t>(offset, 0);
  Shape shape;
  for (dim_t axis = 0; axis < a.shape.size(); ++axis) {
    if (axis != axis1 && axis != axis2) shape.push_back(a.shape[axis]);
  }
  shape.push_back(
      std::max<dim_t>(0, std::min(a.shape[axis1] - first_row, a.shape[axis2] - first_column)));
  return gather(a, shape, [&](const Shape& at) {
    Shape from = a.shape;
    for (dim_t axis = 0, kept = 0; axis < from.size(); ++axis) {
      if (axis != axis1 && axis != axis2) from[axis] = at[kept++];
    }
    from[axis1] = first_row + at[at.size() - 1];
    from[axis2] = first_column + at[at.size() - 1];
    return from;
  });
}

Host slice(const Host& a, const std::vector<Index>& indices) {
  std::vector<std::vector<dim_t>> places;
  Shape with_every_axis;
  Shape shape;
  for (const Index& index : spelled_out(indices, a.shape.size())) {
    if (index.kind() == Index::Kind::newaxis) {
      shape.push_back(1);
      continue;
    }
    const dim_t extent = a.shape[with_every_axis.size()];
    if (index.kind() == Index::Kind::element) {
      places.push_back({resolve(index.start(), extent)});
    } else {
      places.push_back(places_of(index, extent));
      shape.push_back(std::ssize(places.back()));
    }
    with_every_axis.push_back(std::ssize(places.back()));
  }
  const auto source = [&](Shape at) {
    for (dim_t axis = 0; axis < at.size(); ++axis) {
      at[axis] = places[static_cast<std::size_t>(axis)][static_cast<std::size_t>(at[axis])];
    }
    return at;
  };
  return reshape(gather(a, with_every_axis, source), shape);
}

Host assign(Host a, const std::vector<Index>& indices, const Host& x) {
  if (is_complex(a.dtype)) {
    return by_parts([&](const Host& old, const Host& y) { return assign(old, indices, y); }, a,
                    astype(x, a.dtype));
  }
  Host positions{u64, a.shape, a.bits};
  std::iota(positions.bits.begin(), positions.bits.end(), 0);
  positions = slice(positions, indices);
  const Host values = broadcast_to(astype(x, a.dtype), positions.shape);
  for (dim_t i = 0; i < values.size(); ++i) a.bits[positions[i]] = values[i];
  return a;
}

}  // namespace ingot::test::naive
