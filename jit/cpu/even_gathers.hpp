// A gather whose lanes read evenly spaced elements, as those of a chosen row are, is a load.
#pragma once

#include "jit/ir/program.hpp"

namespace ingot::cpu {

/// The routine with a load for each gather at a uniform index plus a multiple of the lane.
ir::Program load_even_gathers(ir::Program routine);

}  // namespace ingot::cpu
