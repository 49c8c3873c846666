// The work of one group on one leaf of one tile. A tile's results, padding and all, are one band of
// the tree.
#pragma once

#include "jit/opencl/patterns/contract/tiling.hpp"
#include "jit/opencl/patterns/tree.hpp"

namespace ingot::opencl::contract {

void write_tile(SourceWriter& source, const Problem& problem, const Tiling& tiling,
                const Tree& tree);

/// Runs `inside` at the coordinates of a row of the tree, unless that is padding.
void write_at_result(SourceWriter& source, const Tiling& tiling, std::string_view row,
                     const Writer& inside);

}  // namespace ingot::opencl::contract
