// The steps of Merge::tree. Halving the inner positions follows the fixed tree, so each tile is a
// subtree, and its unrounded summary merges as it would in one launch.
#pragma once

#include "runtime/primitives/tiled_kernel.hpp"

namespace ingot::primitives {

/// Writes the kernel's stores over a subtree, and the subtree's summary for each kept position.
void summarise(TiledKernel& kernel, const Box& subtree, const BufferViews& stores,
               const BufferViews& summaries);
/// Merges the summaries of the next subtree into `summaries`.
void merge_summaries(TiledKernel& kernel, const Box& kept, const BufferViews& summaries,
                     const BufferViews& next);
/// Writes the results, given the summaries of the whole inner axis.
void finish(TiledKernel& kernel, const Box& kept, const BufferViews& summaries,
            const BufferViews& outputs);

}  // namespace ingot::primitives
