// The memory that a dispatch takes when it runs in tiles.
#pragma once

#include "runtime/plan/executable.hpp"

namespace ingot::plan {

/// For each element of a gather from a streamed buffer: its position and value on the device and
/// the host, its place in the order of reading, and what is read.
inline constexpr dim_t fetch_bytes = 64;

/// The bytes of the summaries that are alive at once for one kept position.
dim_t tree_bytes(const primitives::Splitting& splitting, const jit::Geometry& geometry);

/// The least budget in which a dispatch can run, whatever its size.
dim_t least_tile_bytes(const Dispatch& dispatch, const std::vector<bool>& streamed);

}  // namespace ingot::plan
