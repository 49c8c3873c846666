// How many vectors a trip through a routine's body works on at once.
#pragma once

#include <cstddef>

#include "jit/ir/program.hpp"

namespace ingot::x86 {

/// The groups of lanes in a whole trip: more hide latency, until registers run out.
/// None if the routine's calls are expected to be shorter than one group.
std::size_t groups_per_trip(const ir::Program& routine, bool is_wide);

}  // namespace ingot::x86
