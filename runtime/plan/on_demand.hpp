// Decides which steps run on demand instead of being stored, and which run in tiles.
#pragma once

#include <set>

#include "runtime/plan/executable.hpp"

namespace ingot::plan {

/// Moves the former into the executable, notes what tiles need, and returns the other steps.
std::vector<Step> plan_on_demand(Executable& executable, std::vector<Step> steps,
                                 const Function& function, const Fusion& fusion,
                                 const Options& options);

/// What a step reads, itself or through the steps that it runs on demand.
struct Needs {
  std::set<std::size_t> buffers;
  /// Those steps, each before the ones that it reads.
  std::vector<const Step*> steps;
};

Needs needs_of(const Step& reader, const Executable& executable);

}  // namespace ingot::plan
