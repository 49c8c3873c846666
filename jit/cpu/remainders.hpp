// Remainders in a routine for one lane, where a loop waits for each and a branch costs little.
#pragma once

#include "jit/ir/program.hpp"

namespace ingot::cpu {

/// The same routine, but that a remainder by a uniform integer takes as few steps in a row as it
/// can.
ir::Program with_quick_remainders(ir::Program routine);

}  // namespace ingot::cpu
