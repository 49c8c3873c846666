// Runs a recurrence a tile at a time. The state passes from one tile of the lines to the next.
#pragma once

#include "runtime/primitives/tiled_kernel.hpp"

namespace ingot::primitives {

/// Writes the kernel's stores over a box, and its outputs if it has any.
void run_recurrence(TiledKernel& kernel, const Box& box, const BufferViews& writes);

}  // namespace ingot::primitives
