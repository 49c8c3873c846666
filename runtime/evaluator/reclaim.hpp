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

/// Where an evaluation looks for holders: nowhere, among its own nodes, or among all of this
/// thread's.
enum class Look : std::uint8_t { none, inside, everywhere };

/// The look that is worth the dead memory which an evaluation of these nodes may leave behind.
Look look_for(const graph::Subgraph& nodes);

/// What should be stored together with `roots`.
std::vector<graph::NodeRef> holders_below(std::span<graph::Node* const> roots, Look look,
                                          bool is_cut);

/// Stores the smallest few pending values that keep files open, if each has at most so many bytes
/// and there is room.
void release_files(dim_t most_bytes);

}  // namespace ingot::evaluator
