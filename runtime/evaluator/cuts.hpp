// Keeps graphs from growing without bound. A *cut* evaluates the loop's variables, which are the
// named values with a history of their own. Those recur in every round, so a loop that is cut there
// compiles only a few kernels.
#pragma once

#include "runtime/graph/node.hpp"

namespace ingot::evaluator {

/// A graph is examined when it gets this deep and, if that cuts nothing, whenever its depth
/// doubles.
inline constexpr dim_t first_depth = 48;

/// Cuts below a new node if its graph has become deep.
void cut_if_deep(graph::Node& fresh);

}  // namespace ingot::evaluator
