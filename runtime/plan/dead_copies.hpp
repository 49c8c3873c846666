// An assignment that takes a new buffer first copies what lies around its region. Where the next
// assignments write those elements anew, as boundary conditions do, that copy is wasted.
#pragma once

#include "runtime/plan/executable.hpp"

namespace ingot::plan {

/// For a run that commits only the function's results.
void drop_dead_copies(Executable& executable, const Function& function);

}  // namespace ingot::plan
