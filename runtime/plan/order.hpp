// The order in which steps run.
#pragma once

#include "runtime/plan/executable.hpp"

namespace ingot::plan {

/// Takes a step for each group, and gives those that some result needs. They keep to program order
/// as far as dependencies allow, so that whoever reads an array before the program writes to it has
/// run by then, and the write can be in place.
std::vector<Step> in_order(std::vector<Step> steps, const Function& function, const Fusion& fusion);

}  // namespace ingot::plan
