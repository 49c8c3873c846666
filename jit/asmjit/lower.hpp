// From a routine's IR to a listing: the loops over rows and lanes, and the translated body.
#pragma once

#include "jit/asmjit/listing.hpp"
#include "jit/ir/program.hpp"

namespace ingot::x86 {

Listing lower(const ir::Program& routine);

}  // namespace ingot::x86
