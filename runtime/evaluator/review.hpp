// Decides when pending work runs although nobody has asked for it, so that a loop needs no eval().
// It goes by the graph's shape and by which nodes the program has handles to.
#pragma once

#include <algorithm>

#include "runtime/evaluator/cuts.hpp"
#include "runtime/evaluator/totals.hpp"
#include "runtime/plan/options.hpp"

namespace ingot::evaluator {

/// Takes each node that a public operation has just made, before anything else can refer to it. It
/// may evaluate nodes below it and earlier totals, but never the node itself.
inline void review(graph::Node& fresh) {
  // Most nodes of a loop over small arrays pass neither test.
  if (fresh.depth.load(std::memory_order_relaxed) >= first_depth ||
      fresh.pins.bytes() > plan::small_bytes || fresh.recipe.assembles)
    cut_if_overgrown(fresh);
  if (fresh.recipe.axes != 0 ||
      std::ranges::any_of(fresh.operands(), &graph::Node::has_weak_references))
    track_totals(fresh);
}

}  // namespace ingot::evaluator
