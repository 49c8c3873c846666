// A kernel's index space: the axes of a shape, some of them split so that a reshape stays affine,
// or a box of that shape.
#pragma once

#include "jit/kernel/kernel.hpp"
#include "runtime/regions/affine.hpp"

namespace ingot::plan {

using regions::Affine;
using regions::Extents;

class Space {
 public:
  /// `inner` has a bit for each reduced or scanned axis.
  Space(const Shape& shape, std::uint32_t inner, bool may_split_inner);

  const Extents& extents() const { return extents_; }

  bool is_inner(std::size_t axis) const;

  /// The first `count` positions along an axis, and the rest.
  std::pair<Space, Space> cut(std::size_t axis, dim_t count) const;

  /// A walk that is given by strides along the shape's own axes.
  Affine walk(const graph::Strided& along_shape) const;

  /// Splits an axis where `walk` runs over the end of an axis of `shape`, if one divides evenly
  /// there.
  bool split_for(const Affine& walk, const Shape& shape);

  /// The axes with each walk's strides. The inner ones are collapsed.
  jit::Geometry geometry(const std::vector<Affine>& operands) const;

 private:
  struct Origin {
    dim_t axis;
    dim_t step;
    dim_t first = 0;
  };

  Extents extents_;
  std::vector<Origin> origins_;
  std::uint32_t inner_;
  bool may_split_inner_;
};

}  // namespace ingot::plan
