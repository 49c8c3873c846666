// Keeps graphs from growing without bound, so that a loop needs no eval().
#pragma once

#include "ingot/array.hpp"

namespace ingot::plan {

/// Evaluates `operand`, which a new node is about to use, if it is deep or keeps much memory alive.
///
/// Cuts prefer values that were assigned to a variable. Those recur at the same places in every
/// round of a loop, so the loop compiles only a few kernels.
void cut_if_overgrown(const Array& operand);

/// Whether it is large, and larger than the data that it reads, and so was meant to take no memory.
bool is_only_generated(const graph::Node& node);

}  // namespace ingot::plan
