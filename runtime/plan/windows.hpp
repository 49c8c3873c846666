// Decides which steps run on demand instead of being stored, and which run in windows.
#pragma once

#include <set>

#include "runtime/plan/schedule.hpp"

namespace ingot::plan {

/// Moves the former into the schedule, notes what windows need, and returns the other steps.
std::vector<Step> plan_windows(Schedule& schedule, std::vector<Step> steps,
                               const std::vector<Entry>& entries, const Fusion& fusion,
                               const Conditions& conditions);

/// What a step reads, itself or through the steps that it runs on demand.
struct Needs {
  std::set<std::size_t> buffers;
  /// Those steps, each before the ones that it reads.
  std::vector<const Step*> steps;
};

Needs needs_of(const Step& reader, const Schedule& schedule);

}  // namespace ingot::plan
