// What a run spends on values that later evaluations may have to compute again.
#pragma once

#include "runtime/plan/executable.hpp"

namespace ingot::plan {

/// Sets `Executable::recomputed`, once the stages have their commits.
void note_recomputed(Executable& executable, const Function& function, const Fusion& fusion);

}  // namespace ingot::plan
