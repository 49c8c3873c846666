// Finds runs of steps that can work through their data together, a few rows at a time, so that what
// one leaves for the next is still in cache and need never exist in full.
#pragma once

#include "runtime/plan/executable.hpp"

namespace ingot::plan {

/// Keeps the steps' order.
std::vector<Stage> tile_by_rows(std::vector<Step> steps, std::span<const Step> on_demand,
                                const Function& function, const Fusion& fusion,
                                const Options& options);

}  // namespace ingot::plan
