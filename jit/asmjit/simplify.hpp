// Cleans up after the lowering, which emits every form of a value that might be wanted.
#pragma once

#include "jit/asmjit/listing.hpp"

namespace ingot::x86 {

/// Removes instructions whose results are unused, and moves that can be computed in place.
void simplify(Listing& listing);

}  // namespace ingot::x86
