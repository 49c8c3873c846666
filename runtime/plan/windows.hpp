// Decides which steps run on demand instead of being stored, and which run in windows.
#pragma once

#include "runtime/plan/schedule.hpp"

namespace ingot::plan {

/// Moves the former into the schedule, notes what windows need, and returns the other steps.
std::vector<Step> plan_windows(Schedule& schedule, std::vector<Step> steps,
                               const std::vector<Entry>& entries, const Fusion& fusion,
                               const Conditions& conditions);

}  // namespace ingot::plan
