// The positions that a view reaches, as runs of consecutive ones.
#pragma once

#include <functional>

#include "runtime/regions/affine.hpp"

namespace ingot::regions {

class Runs {
 public:
  using Visit = std::function<void(Range)>;

  /// The view is not empty.
  explicit Runs(const graph::Strided& view);

  Range range() const { return {first_, first_ + span_ - 1}; }
  /// Visits the parts of runs that lie within the bounds, in an order that the view alone decides.
  void each_within(Range bounds, const Visit& visit) const {
    walk(axes_.size(), first_, bounds, visit);
  }

 private:
  struct Axis {
    dim_t stride;
    dim_t extent;
    /// From the first position to the last of all the axes before it.
    dim_t inner_span;
  };

  void walk(std::size_t axes, dim_t first, Range bounds, const Visit& visit) const;

  dim_t first_;
  dim_t run_ = 1;
  dim_t span_ = 1;
  /// Those that step from run to run, by rising stride.
  std::vector<Axis> axes_;
};

}  // namespace ingot::regions
