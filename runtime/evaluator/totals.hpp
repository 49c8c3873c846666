// A loop that puts a total aside in each round, as in `sums.push_back(sum(u))`, would keep every
// old `u` alive. Such totals are therefore evaluated once the loop has moved on twice.
#pragma once

#include "runtime/graph/node.hpp"

namespace ingot::evaluator {

/// Notes a new node if it is such a total or finishes one, and evaluates those that are due.
void track_totals(graph::Node& fresh);

}  // namespace ingot::evaluator
