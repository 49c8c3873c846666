// When a listing may use AVX-512's vectors of 64 bytes, for twice the lanes in the same registers.
//
// The translation knows only AVX2. So a register tile is lowered with wide vectors on trial, and
// is kept if all its instructions mean the same at either width.
#pragma once

#include "jit/asmjit/listing.hpp"
#include "jit/ir/program.hpp"

namespace ingot::x86 {

bool is_worth_widening(const ir::Program& routine);

/// Whether every wide instruction treats all lanes alike. The listing must be simplified.
bool is_lanewise(const Listing& listing);

}  // namespace ingot::x86
