// This program's own `operator new`, `aligned_alloc` and `mmap`, which count and can be made to
// fail.
#pragma once

#include <cstdint>

#include "ingot/dtype.hpp"

namespace ingot::test {

/// What `operator new` has given out and not had back.
dim_t heap_blocks();
dim_t heap_bytes();

/// Whether one allocation fails, or all from that one on.
enum class Shortage : std::uint8_t { passing, lasting };

/// Lets this many more allocations succeed, on all threads together but LLVM's.
void fail_after(dim_t allocations, Shortage shortage);
/// Lets all succeed again, and tells whether any had failed.
bool stop_failing();

}  // namespace ingot::test
