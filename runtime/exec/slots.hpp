// The memory of an executable that runs again and again. Each buffer gets a *slot* beforehand, and
// buffers whose lives do not overlap share one.
#pragma once

#include "runtime/plan/executable.hpp"

namespace ingot::exec {

struct Slot {
  dim_t bytes;
  /// Whether it ends up holding a result, which then has exactly its bytes.
  bool holds_result = false;
  /// Whether a kernel needs it to begin where its memory does.
  bool needs_own_memory = false;
};

struct Slots {
  /// The parameters' come first, in their order.
  std::vector<Slot> all;
  std::size_t parameters = 0;
  /// For each value that has a whole buffer, and for each stage that has a temporary.
  std::vector<std::size_t> of_value;
  std::vector<std::size_t> of_temporary;

  /// `bytes` and a slot's, or a size that no memory has where that could overflow.
  dim_t plus(dim_t bytes, std::size_t slot) const {
    return std::min(bytes + all[slot].bytes, graph::max_elements * 4);
  }
  /// Whether only the executable knows of it.
  bool is_temporary(std::size_t slot) const {
    return slot >= parameters && !all[slot].holds_result;
  }
};

/// The executable has nothing on demand.
Slots assign_slots(const plan::Executable& executable, const graph::Function& function);

}  // namespace ingot::exec
