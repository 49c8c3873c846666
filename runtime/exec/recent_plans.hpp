// The plans that this thread has run lately. A loop finds its plan here without a lock, and one
// whose slices move or grow has it rebound.
#pragma once

#include "runtime/exec/lookup.hpp"

namespace ingot::exec {

/// As `look_up`. The executable is for this thread to run, and its counts of memory may be stale.
Fit look_up_recent(graph::Encoding function, const plan::Options& options, jit::Backend& backend,
                   dim_t limit);

}  // namespace ingot::exec
