// The positions that a view reaches, as runs of consecutive ones.
#pragma once

#include <functional>

#include "runtime/plan/affine.hpp"

namespace ingot::ranks {

class Runs {
 public:
  using Visit = std::function<void(plan::Range)>;

  /// The view is not empty.
  explicit Runs(const graph::Strided& view);

  plan::Range range() const { return {first_, first_ + span_ - 1}; }
  /// Visits the parts of runs that lie in the window, in an order that the view alone decides.
  void each_within(plan::Range window, const Visit& visit) const {
    walk(axes_.size(), first_, window, visit);
  }

 private:
  struct Axis {
    dim_t stride;
    dim_t extent;
    /// From the first position to the last of all the axes before it.
    dim_t inner_span;
  };

  void walk(std::size_t axes, dim_t first, plan::Range window, const Visit& visit) const;

  dim_t first_;
  dim_t run_ = 1;
  dim_t span_ = 1;
  /// Those that step from run to run, by rising stride.
  std::vector<Axis> axes_;
};

}  // namespace ingot::ranks
