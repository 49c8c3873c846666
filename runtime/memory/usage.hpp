// The bytes that Ingot's arrays take, on all devices together.
#pragma once

#include "ingot/dtype.hpp"

namespace ingot::memory {

/// Notes an allocation, or with a negative count its end. A block in a thread's cache counts as
/// live, and for other threads towards the peak.
void account(dim_t bytes) noexcept;
dim_t live_bytes();
dim_t peak_bytes();
void reset_peak();

}  // namespace ingot::memory
