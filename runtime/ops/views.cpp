#include "ingot/views.hpp"

#include <algorithm>

#include "runtime/graph/build.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/nodes.hpp"

namespace ingot {
namespace {

using graph::has_axis;
using graph::Strided;

Shape all_axes(dim_t rank) {
  Shape axes;
  for (dim_t axis = 0; axis < rank; ++axis) axes.push_back(axis);
  return axes;
}

// The view of every axis whose bit is not set.
Strided without(const Strided& view, std::uint32_t axes) {
  Strided rest{.offset = view.offset};
  for (dim_t axis = 0; axis < view.shape.size(); ++axis) {
    if (!has_axis(axes, axis)) rest.add_axis(view.shape[axis], view.strides[axis]);
  }
  return rest;
}

}  // namespace

Array reshape(const Array& a, const Shape& shape) {
  Shape resolved = shape;
  const dim_t open = std::ranges::find(shape, -1) - shape.begin();
  if (std::ranges::count(shape, -1) > 1)
    reject("reshape", "expected at most one extent of -1, got {}", shape);
  if (std::ranges::any_of(shape, [](dim_t extent) { return extent < -1; }))
    reject("reshape", "expected no negative extent other than -1, got shape {}", shape);
  if (open < shape.size()) resolved[open] = 1;
  const dim_t known = graph::checked_volume("reshape", resolved);
  if (open < shape.size() && known != 0) resolved[open] = a.size() / known;
  if (graph::volume(resolved) != a.size() || (open < shape.size() && known == 0)) {
    reject("reshape", "cannot arrange the {} elements of shape {} as {}", a.size(), a.shape(),
           shape);
  }
  return nodes::view(a, Strided::whole(resolved));
}

Array flatten(const Array& a) { return reshape(a, {a.size()}); }

Array transpose(const Array& a) {
  Shape axes;
  for (dim_t axis = a.ndim(); axis-- > 0;) axes.push_back(axis);
  return permute_dims(a, axes);
}

Array permute_dims(const Array& a, const Shape& axes) {
  if (axes.size() != a.ndim())
    reject("permute_dims", "expected each axis of shape {} once, got {}", a.shape(), axes);
  ops::checked_axes("permute_dims", std::vector(axes.begin(), axes.end()), a.ndim());
  const Strided whole = Strided::whole(a.shape());
  Strided view;
  for (const dim_t given : axes) {
    const dim_t axis = ops::checked_axis("permute_dims", given, a.ndim());
    view.add_axis(whole.shape[axis], whole.strides[axis]);
  }
  return nodes::view(a, view);
}

Array moveaxis(const Array& a, const Axes& source, const Axes& destination) {
  const dim_t rank = a.ndim();
  const Shape from = source.all() ? all_axes(rank) : source.list();
  const Shape to = destination.all() ? all_axes(rank) : destination.list();
  if (from.size() != to.size())
    reject("moveaxis", "expected as many destinations as sources, got {} and {}", from, to);
  const std::uint32_t moved = ops::checked_axes("moveaxis", source, rank);
  const std::uint32_t taken = ops::checked_axes("moveaxis", destination, rank);
  Shape order = all_axes(rank);
  for (dim_t i = 0; i < from.size(); ++i)
    order[ops::checked_axis("moveaxis", to[i], rank)] = from[i];
  for (dim_t place = 0, next = 0; place < rank; ++place) {
    if (has_axis(taken, place)) continue;
    while (has_axis(moved, next)) ++next;
    order[place] = next++;
  }
  return permute_dims(a, order);
}

Array broadcast_to(const Array& a, const Shape& shape) {
  return ops::broadcast("broadcast_to", a, shape);
}

Array expand_dims(const Array& a, const Axes& axis) {
  const dim_t rank = a.ndim() + axis.list().size();
  if (rank > max_rank)
    reject("expand_dims", "expected at most {} axes, got rank {}", max_rank, rank);
  const std::uint32_t added = axis.all() ? 0 : ops::checked_axes("expand_dims", axis, rank);
  Shape shape;
  for (dim_t place = 0, next = 0; place < rank; ++place)
    shape.push_back(has_axis(added, place) ? 1 : a.dim(next++));
  return reshape(a, shape);
}

Array squeeze(const Array& a, const Axes& axis) {
  std::uint32_t removed = ops::checked_axes("squeeze", axis, a.ndim());
  for (dim_t place = 0; place < a.ndim(); ++place) {
    if (!has_axis(removed, place) || a.dim(place) == 1) continue;
    if (!axis.all())
      reject("squeeze", "expected extent 1 on axis {}, got shape {}", place, a.shape());
    removed &= ~(1U << place);
  }
  return nodes::view(a, without(Strided::whole(a.shape()), removed));
}

Array flip(const Array& a, const Axes& axis) {
  const std::uint32_t flipped = ops::checked_axes("flip", axis, a.ndim());
  Strided view = Strided::whole(a.shape());
  for (dim_t place = 0; place < a.ndim(); ++place) {
    if (!has_axis(flipped, place)) continue;
    view.offset += (view.shape[place] - 1) * view.strides[place];
    view.strides[place] = -view.strides[place];
  }
  return nodes::view(a, view);
}

Array diagonal(const Array& a, dim_t offset, dim_t axis1, dim_t axis2) {
  if (a.ndim() < 2) reject("diagonal", "expected at least two axes, got shape {}", a.shape());
  const Strided whole = Strided::whole(a.shape());
  Strided view = without(whole, ops::checked_axes("diagonal", {axis1, axis2}, a.ndim()));
  const dim_t down = ops::checked_axis("diagonal", axis1, a.ndim());
  const dim_t across = ops::checked_axis("diagonal", axis2, a.ndim());
  const dim_t row = -std::clamp<dim_t>(offset, -whole.shape[down], 0);
  const dim_t column = std::clamp<dim_t>(offset, 0, whole.shape[across]);
  view.offset = row * whole.strides[down] + column * whole.strides[across];
  view.add_axis(std::min(whole.shape[down] - row, whole.shape[across] - column),
                whole.strides[down] + whole.strides[across]);
  return nodes::view(a, view);
}

}  // namespace ingot
