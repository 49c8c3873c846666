#include "runtime/regions/runs.hpp"

#include <algorithm>
#include <cstdlib>

#include "jit/support/integers.hpp"

namespace ingot::regions {

Runs::Runs(const graph::Strided& view) : first_(view.offset) {
  std::vector<Axis> all;
  for (dim_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] == 1) continue;
    first_ += std::min<dim_t>(view.strides[axis], 0) * (view.shape[axis] - 1);
    all.push_back({std::abs(view.strides[axis]), view.shape[axis]});
  }
  std::ranges::sort(all, {}, [](const Axis& axis) { return std::pair(axis.stride, axis.extent); });
  for (Axis axis : all) {
    axis.inner_span = span_;
    span_ += axis.stride * (axis.extent - 1);
    if (axes_.empty() && axis.stride <= run_) {
      run_ = span_;
    } else {
      axes_.push_back(axis);
    }
  }
}

void Runs::walk(std::size_t axes, dim_t first, Range bounds, const Visit& visit) const {
  if (axes == 0) {
    const Range part{std::max(first, bounds.low), std::min(first + run_ - 1, bounds.high)};
    if (part.count() > 0) visit(part);
    return;
  }
  const auto [stride, extent, inner_span] = axes_[axes - 1];
  const dim_t before_bounds = std::max<dim_t>(bounds.low - (first + inner_span - 1), 0);
  for (dim_t i = ceil_div(before_bounds, stride); i < extent && first + i * stride <= bounds.high;
       ++i) {
    walk(axes - 1, first + i * stride, bounds, visit);
  }
}

}  // namespace ingot::regions
