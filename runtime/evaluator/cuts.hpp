// Keeps graphs from growing without bound. A *cut* evaluates the loop's variables, which are the
// named values with a history of their own. Those recur in every round, so a loop that is cut there
// compiles only a few kernels.
#pragma once

#include "runtime/graph/node.hpp"

namespace ingot::evaluator {

/// A graph is examined when it gets this deep and, if that cuts nothing, whenever its depth
/// doubles.
inline constexpr dim_t first_depth = 48;

/// Cuts below a new node if its graph has become deep, or keeps much memory alive.
void cut_if_overgrown(graph::Node& fresh);

/// Brings the depths and pins below a node up to date, after an evaluation there.
void measure_again(graph::Node& node);

/// From now on, deep graphs are cut without regard to names. Ranks must reach the same graph, and
/// may hold different handles.
void cut_alike_on_all_ranks();

/// Whether it is large, and larger than the data that it reads, and so was meant to take no memory.
bool is_only_generated(const graph::Node& node);

}  // namespace ingot::evaluator
