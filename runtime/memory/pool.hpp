// Host memory for arrays. Faulting in fresh pages costs more than most kernels, so freed blocks are
// kept for reuse, and large ones are backed by huge pages.
#pragma once

#include "jit/kernel/backend.hpp"

namespace ingot::memory {

/// Aligned to a cache line. Throws `ResourceError` past the memory limit or what the machine has
/// free.
std::shared_ptr<jit::Memory> allocate(dim_t bytes);

/// The bytes that count against the limit now.
dim_t used();

/// Takes back the blocks that threads have idle, after which all counts of bytes are exact.
void drain_caches();

/// Throws `ResourceError` if the machine could not back this many more bytes. The system would
/// grant them and kill the process later.
void require_available(dim_t bytes);

}  // namespace ingot::memory
