// From a routine's IR to a listing: the loops over rows and lanes, and the translated body.
#pragma once

#include "jit/asmjit/listing.hpp"
#include "jit/ir/program.hpp"

namespace ingot::x86 {

/// Unmasked trips take `groups` of lanes each, and with 0 there are none. The result takes over the
/// memory of `spare`. If it is wide, it is right only if it also `is_lanewise`.
Listing lower(const ir::Program& routine, std::size_t groups, bool is_wide, Listing spare);

}  // namespace ingot::x86
