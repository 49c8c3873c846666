// The memory that a dispatch takes when it runs in tiles.
#pragma once

#include "runtime/plan/executable.hpp"

namespace ingot::plan {

/// For each element of a gather from a streamed buffer: its position and value on the device and
/// the host, its place in the order of reading, and what is read.
inline constexpr dim_t fetch_bytes = 64;

/// Memory is read in lines of this length.
inline constexpr dim_t line_bytes = 64;

/// Running a step on demand for one more box takes as long as this many instructions.
inline constexpr double work_per_box = 0x1p17;

/// How many unneeded elements of a streamed buffer are better taken along than skipped. `work` is
/// that of computing one, or 0.
dim_t gap_for(dim_t element_bytes, double work);

/// The budget that holds the summaries that are alive at once for one kept position.
dim_t tree_budget(const primitives::Splitting& splitting, const jit::Geometry& geometry);

/// The budget below which a dispatch reads its operands again for each part of its results, or 0.
dim_t wanted_tile_bytes(const Dispatch& dispatch);

/// The least budget in which a dispatch can run, whatever its size.
dim_t least_tile_bytes(const Dispatch& dispatch, const std::vector<bool>& streamed);

}  // namespace ingot::plan
