// Lets a product's kernel run the map that reads it, such as a bias and an activation, on each
// tile. A transform counts as a product here.
#pragma once

#include "runtime/plan/executable.hpp"

namespace ingot::plan {

/// Joins each such pair of neighbours. The product is then stored only if something else needs it.
/// Keeps the steps' order.
std::vector<Step> join_epilogues(std::vector<Step> steps, std::span<const Step> on_demand,
                                 const Function& function, const Fusion& fusion);

}  // namespace ingot::plan
