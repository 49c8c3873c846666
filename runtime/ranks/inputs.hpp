// Hashes the data that an expression reads, so that ranks can tell whether theirs is the same.
#pragma once

#include "ingot/run.hpp"
#include "runtime/graph/snapshot.hpp"
#include "runtime/ranks/team.hpp"

namespace ingot::ranks {

/// Covers every element in memory that can affect the roots, and a sample of each file. `entries`
/// are those of a live snapshot of the roots, which has not been executed.
std::uint64_t digest_of_inputs(Team& team, std::span<graph::Node* const> roots,
                               const std::vector<graph::Entry>& entries, const RunOptions& run);

}  // namespace ingot::ranks
