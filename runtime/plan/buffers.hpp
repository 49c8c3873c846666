// The lives of buffers: which are overwritten in place, and when each is let go.
#pragma once

#include "runtime/plan/executable.hpp"

namespace ingot::plan {

/// Also completes assignments, with whatever copying their base needs.
void assign_buffers(Executable& executable, const Function& function, const Options& options);

}  // namespace ingot::plan
