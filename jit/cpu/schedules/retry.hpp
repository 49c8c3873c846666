// Recomputes the blocks whose summaries overflowed. Nothing is built or compiled until one does.
#pragma once

#include <atomic>

#include "jit/cpu/schedules/blocks.hpp"

namespace ingot::cpu {

class Retrier {
 public:
  /// As for the BlockSummariser whose work it repairs. `kernel` must outlive it.
  Retrier(const jit::Kernel& kernel, std::vector<jit::Axis> inner, jit::Axis items,
          BlockGrouping grouping, dim_t most);
  ~Retrier();

  /// Follows BlockSummariser::summarise with the same arguments, and does nothing if the kernel
  /// has no retry or none of the blocks needs it.
  void repair(const RunArguments& run, const Cursor& origin, dim_t first, dim_t length, dim_t count,
              const States& out, dim_t index) const;

 private:
  struct Routines;

  const Routines& routines(const jit::Retry& retry) const;

  const jit::Kernel& kernel_;
  std::vector<jit::Axis> inner_;
  jit::Axis items_;
  BlockGrouping grouping_;
  dim_t most_;
  mutable std::atomic<const Routines*> routines_{nullptr};  // owned
};

}  // namespace ingot::cpu
