// The last step of a reduction: from whole summaries to the kernel's outputs.
#pragma once

#include "jit/cpu/schedules/states.hpp"

namespace ingot::cpu {

class Finisher {
 public:
  /// `items` leads from one result to the next, and `contiguous` promises that their summaries are
  /// neighbours. Each is of `length` elements. `kernel` must outlive it.
  Finisher(const jit::Kernel& kernel, const jit::Axis& items, bool contiguous, dim_t length);

  const Routine& routine() const { return *sweep_->routine; }
  /// Writes `items` results, the first at `cursor`.
  void run(const RunArguments& run, const Grid& totals, const Cursor& cursor, dim_t items) const;

 private:
  std::size_t first_output_;
  SmallVector<dim_t, 4> strides_;  // of the outputs
  dim_t length_;
  const Sweep* sweep_;
};

}  // namespace ingot::cpu
