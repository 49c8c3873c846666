// An assignment that takes a new buffer first copies what lies around its region. Where the next
// assignments write those elements anew, as boundary conditions do, that copy is wasted.
#pragma once

#include "runtime/plan/executable.hpp"

namespace ingot::plan {

/// Whether this dispatch of the first stage is such a copy. It can be left out only by a run that
/// commits nothing before its end.
bool is_dead_copy(const Dispatch& dispatch, std::span<const Stage> stages,
                  const Function& function);

}  // namespace ingot::plan
