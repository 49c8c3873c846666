// A vector that straddles two cache lines takes two accesses. So intermediates that are only walked
// by rows and columns, as a stencil's are, get rows that each start on a line.
#pragma once

#include "runtime/plan/executable.hpp"

namespace ingot::plan {

/// For a run that commits only the function's results. The dispatches that change lose their
/// launch.
void pad_rows(Executable& executable, const Function& function);

}  // namespace ingot::plan
