// The least key of a chunk of one line, folded in registers.
#pragma once

#include "jit/cpu/cursor.hpp"

namespace ingot::cpu::sorting {

class ChunkMinimum {
 public:
  /// `kernel` must outlive it.
  ChunkMinimum(const jit::Kernel& kernel, const jit::Geometry& geometry);

  const Routine& routine() const { return *sweep_.routine; }

  /// Of `chunk_length` positions from `first` on.
  template <class Key>
  Key of(const RunArguments& run, const Cursor& line, dim_t first) const;
  /// Moves from the origin to the start of a line.
  Cursor line(Cursor origin, dim_t number) const;

 private:
  jit::Axes kept_;
  jit::Axis along_;
  const Sweep& sweep_;
};

}  // namespace ingot::cpu::sorting
