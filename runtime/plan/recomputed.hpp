// What a run spends on values that later evaluations may have to compute again.
#pragma once

#include "runtime/plan/executable.hpp"

namespace ingot::plan {

/// In instructions per element, with reading it again. Beyond the cache, the bytes must go to
/// memory and come back.
double storing_cost(const Value& value);
inline constexpr double storing_cost_in_cache = 8;

/// Sets `Executable::recomputed`, once the stages have their commits.
void note_recomputed(Executable& executable, const Function& function, const Fusion& fusion);

}  // namespace ingot::plan
