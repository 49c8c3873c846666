// Decides when pending work runs although nobody has asked for it, so that a loop needs no eval().
// It goes by the graph's shape and by which nodes the program has handles to.
#pragma once

#include "runtime/evaluator/cuts.hpp"
#include "runtime/evaluator/reclaim.hpp"

namespace ingot::evaluator {

/// Takes each node that a public operation has just made, before anything else can refer to it. It
/// may evaluate any earlier node, but never this one.
inline void review(graph::Node& fresh) {
  if (fresh.trace != 0) return;
  if (fresh.depth.load(std::memory_order_relaxed) >= first_depth || fresh.recipe.assembles)
    cut_if_deep(fresh);
  track(fresh);
}

}  // namespace ingot::evaluator
