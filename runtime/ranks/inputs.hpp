// Hashes the data that an expression reads, so that ranks can tell whether theirs is the same.
#pragma once

#include "ingot/run.hpp"
#include "runtime/graph/capture.hpp"
#include "runtime/ranks/team.hpp"

namespace ingot::ranks {

/// Covers every element in memory that can affect the results, and a sample of each file. The
/// function is the capture's, which has not been run.
std::uint64_t digest_of_inputs(Team& team, const graph::Capture& capture,
                               const graph::Function& function, const RunOptions& run);

}  // namespace ingot::ranks
