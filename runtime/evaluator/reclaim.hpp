// Decides when to look for pending values that hold dead buffers (holders.hpp), and stores them.
// A look walks all that this thread has pending, so it waits until as much memory is at stake as
// could be copied meanwhile.
#pragma once

#include <vector>

#include "runtime/graph/subgraph.hpp"

namespace ingot::evaluator {

/// Lists a new named node. If this thread has taken enough memory since its last look, it first
/// stores the overdue holders among the earlier ones.
void track(graph::Node& fresh);

/// Whether an evaluation of these nodes may leave enough dead memory behind for a look.
bool is_worth_a_look(const graph::Subgraph& nodes);

/// What should be stored together with `roots`.
std::vector<graph::NodeRef> holders_below(std::span<graph::Node* const> roots, bool is_cut);

/// Stores the smallest few pending values that keep files open, if each has at most so many bytes
/// and there is room.
void release_files(dim_t most_bytes);

}  // namespace ingot::evaluator
