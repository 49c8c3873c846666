#include "runtime/ops/choice.hpp"

#include <algorithm>

#include "ingot/operators.hpp"
#include "ingot/select.hpp"
#include "ingot/views.hpp"
#include "runtime/ops/extremes.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/positions.hpp"
#include "runtime/ops/slices.hpp"

namespace ingot {
namespace {

using graph::Strided;
using Kind = Index::Kind;
using Subscripts = std::span<const Subscript>;

constexpr std::string_view operation = "indexing";
// A map writes an element so many times faster than a scatter, if whole vectors share an index.
constexpr dim_t gathering_advantage = 2;
constexpr dim_t least_gathered_slice = 8;

bool is_array(const Subscript& subscript) { return subscript.array().has_value(); }
bool is_mask(const Subscript& subscript) {
  const std::optional<Array>& array = subscript.array();
  return array && array->dtype() == boolean;
}

// Beside an array, an integer counts as one too.
bool is_picking(const Subscript& subscript) {
  return is_array(subscript) || subscript.index().kind() == Kind::element;
}

// Less the defaults that pad a call.
Subscripts given(Subscripts padded) {
  const auto is_absent = [](const Subscript& each) { return each.index().kind() == Kind::absent; };
  return {padded.begin(), std::ranges::find_if(padded, is_absent)};
}

// With the whole of each axis that an array indexes. A mask without axes indexes a new one.
std::vector<Index> plain_indices(Subscripts subscripts) {
  std::vector<Index> indices;
  for (const Subscript& each : subscripts) {
    const std::optional<Array>& array = each.array();
    if (!array || !is_mask(each)) {
      indices.push_back(each.index());
    } else if (array->ndim() == 0) {
      indices.push_back(newaxis);
    } else {
      indices.insert(indices.end(), static_cast<std::size_t>(array->ndim()), Index());
    }
  }
  return indices;
}

// The axes of the view that an ellipsis among the indices stands for.
dim_t axes_elided(std::span<const Index> indices, const Strided& view) {
  return view.shape.size() - std::ranges::count_if(indices, [](const Index& index) {
           return index.kind() == Kind::range || index.kind() == Kind::newaxis;
         });
}

// The coordinates that a mask chooses on the view's axes from `first` on.
std::vector<Array> coordinates_of(const Array& mask, const Strided& view, dim_t first) {
  const Shape covered(std::span(view.shape.begin() + first, static_cast<std::size_t>(mask.ndim())));
  if (mask.shape() != covered)
    reject(operation, "expected a mask of shape {}, got shape {}", covered, mask.shape());
  return nonzero(mask.ndim() == 0 ? flatten(mask) : mask);
}

}  // namespace

namespace detail {

Choice::Choice(const Array& a, Subscripts subscripts) {
  const std::vector<Index> indices = plain_indices(subscripts);
  const Strided view = ops::resolve(indices, a.shape());
  rest_.offset = view.offset;
  dim_t axis = 0;
  const auto keep = [&](dim_t count) {
    for (; count > 0; --count, ++axis) rest_.add_axis(view.shape[axis], view.strides[axis]);
  };
  const auto pick = [&](const Array& at) {
    points_ = ops::broadcast_shapes(operation, points_, at.shape());
    picks_.push_back({at, view.shape[axis], view.strides[axis]});
    ++axis;
  };
  // The picks' axes take the place of the subscripts if those are neighbours, and else come first.
  dim_t runs = 0;
  bool was_picking = false;
  for (const Subscript& each : subscripts) {
    if (is_picking(each) && !was_picking) place_ = ++runs == 1 ? rest_.shape.size() : 0;
    was_picking = is_picking(each);
    if (const std::optional<Array>& array = each.array()) {
      if (array->device() != a.device())
        graph::reject_devices(operation, a.device(), array->device());
      if (is_mask(each)) {
        std::ranges::for_each(coordinates_of(*array, view, axis), pick);
      } else {
        if (!is_integer(array->dtype()))
          reject(operation, "expected an array of integers or booleans, got {}", array->dtype());
        pick(ops::checked_indices(operation, *array, view.shape[axis]));
      }
    } else if (each.index().kind() != Kind::element) {
      keep(each.index().kind() == Kind::ellipsis ? axes_elided(indices, view) : 1);
    }
  }
  keep(view.shape.size() - axis);
  graph::checked_volume(operation, around(points_, points_).shape);
}

Strided Choice::around(const Shape& extents, const Shape& strides) const {
  Strided all{.offset = rest_.offset};
  for (dim_t axis = 0; axis < place_; ++axis) all.add_axis(rest_.shape[axis], rest_.strides[axis]);
  for (dim_t axis = 0; axis < extents.size(); ++axis) all.add_axis(extents[axis], strides[axis]);
  for (dim_t axis = place_; axis < rest_.shape.size(); ++axis)
    all.add_axis(rest_.shape[axis], rest_.strides[axis]);
  return all;
}

Choice::Lines Choice::lines_of(const Array& a) const {
  Strided picked;
  Array at;
  for (const Pick& pick : picks_) {
    at = picked.shape.empty() ? pick.indices : at * pick.extent + pick.indices;
    picked.add_axis(pick.extent, pick.stride);
  }
  const Strided region = around(picked.shape, picked.strides);
  return {region, reshape(nodes::view(a, region), around({graph::volume(picked.shape)}, {0}).shape),
          at};
}

Array Choice::read(const Array& a) const {
  const Shape shape = around(points_, points_).shape;
  if (graph::volume(shape) == 0) return graph::constant(0, shape, a.dtype(), a.device());
  const Lines lines = lines_of(a);
  return ops::take_unchecked(operation, lines.elements, lines.at, place_);
}

// Only the points' numbers are scattered. Each slice then takes the values of its last point, if it
// has one, in an element-wise kernel.
Array Choice::written_by_gathering(const Array& a, const Lines& lines, const Array& values) const {
  const Shape shape = lines.elements.shape();
  const Array none = graph::constant(-1, {shape[place_]}, i64, a.device());
  const Array last = nodes::scatter(none, lines.at, graph::positions(points_, a.device()));
  const Array listed = reshape(values, around({lines.at.size()}, {0}).shape);
  const Array taken = ops::take_unchecked(operation, listed, maximum(last, 0), place_);
  const Array fresh = where(ops::spread(last, shape, place_) >= 0, taken, lines.elements);
  return nodes::update(a, lines.region, reshape(fresh, lines.region.shape));
}

Array Choice::written(const Array& a, const Array& values) const {
  if (values.size() == 0) return a;
  if (graph::volume(rest_.shape) >= least_gathered_slice) {
    const Lines lines = lines_of(a);
    if (lines.elements.size() <= gathering_advantage * values.size())
      return ops::written_back(written_by_gathering(a, lines, values));
  }
  const Strided others =
      around(points_, std::vector<dim_t>(static_cast<std::size_t>(points_.size())));
  Array at = ops::mapped_positions(others, a.device());
  for (const Pick& pick : picks_) {
    const dim_t first = place_ + points_.size() - pick.indices.ndim();
    at = at + ops::spread(pick.indices, others.shape, first) * pick.stride;
  }
  return ops::written_back(nodes::scatter(a, at, values));
}

}  // namespace detail

Slice Array::at(Subscripts subscripts) & {
  subscripts = given(subscripts);
  if (std::ranges::none_of(subscripts, is_array)) return slice(plain_indices(subscripts));
  return {*this, std::make_shared<const detail::Choice>(*this, subscripts)};
}

Array Array::at(Subscripts subscripts) const& {
  subscripts = given(subscripts);
  if (std::ranges::none_of(subscripts, is_array)) return slice(plain_indices(subscripts));
  return detail::Choice(*this, subscripts).read(*this);
}

Slice::Slice(Array& parent, std::shared_ptr<const detail::Choice> choice)
    : Array(choice->read(parent)), parent_(parent), choice_(std::move(choice)) {}

}  // namespace ingot
