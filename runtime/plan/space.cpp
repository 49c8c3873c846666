#include "runtime/plan/space.hpp"

#include <cstdlib>
#include <utility>

#include "runtime/graph/strided.hpp"

namespace ingot::plan {

Space::Space(const Shape& shape, std::uint32_t inner, bool may_split_inner)
    : extents_(shape.begin(), shape.end()), inner_(inner), may_split_inner_(may_split_inner) {
  for (dim_t axis = 0; axis < shape.size(); ++axis) origins_.push_back({axis, 1});
}

bool Space::is_inner(std::size_t axis) const {
  return graph::has_axis(inner_, origins_[axis].axis);
}

std::pair<Space, Space> Space::cut(std::size_t axis, dim_t count) const {
  std::pair parts(*this, *this);
  parts.first.extents_[axis] = count;
  parts.second.extents_[axis] -= count;
  parts.second.origins_[axis].first += count * origins_[axis].step;
  return parts;
}

Affine Space::walk(const graph::Strided& along_shape) const {
  Affine result{along_shape.offset};
  for (std::size_t i = 0; i < extents_.size(); ++i) {
    result.offset += along_shape.strides[origins_[i].axis] * origins_[i].first;
    result.strides.push_back(
        extents_[i] == 1 ? 0 : along_shape.strides[origins_[i].axis] * origins_[i].step);
  }
  return result;
}

bool Space::split_for(const Affine& walk, const Shape& shape) {
  dim_t boundary = 1;
  for (dim_t axis = shape.size(); axis-- > 1;) {
    boundary *= shape[axis];
    for (std::size_t i = 0; i < extents_.size(); ++i) {
      const dim_t stride = std::abs(walk.strides[i]);
      if (stride == 0 || boundary % stride != 0 || (is_inner(i) && !may_split_inner_)) continue;
      const dim_t within = boundary / stride;
      if (within == 1 || within >= extents_[i] || extents_[i] % within != 0) continue;
      const auto at = static_cast<std::ptrdiff_t>(i);
      const Origin outer{origins_[i].axis, origins_[i].step * within};
      const dim_t outer_extent = std::exchange(extents_[i], within) / within;
      origins_.insert(origins_.begin() + at, outer);
      extents_.insert(extents_.begin() + at, outer_extent);
      return true;
    }
  }
  return false;
}

jit::Geometry Space::geometry(const std::vector<Affine>& operands) const {
  jit::Geometry geometry;
  for (std::size_t i = 0; i < extents_.size(); ++i) {
    jit::Axis axis{extents_[i]};
    for (const Affine& operand : operands) axis.strides.push_back(operand.strides[i]);
    (is_inner(i) ? geometry.inner : geometry.kept).push_back(std::move(axis));
  }
  geometry.inner = collapse(geometry.inner);
  return geometry;
}

}  // namespace ingot::plan
