// Tiny reductions and products as one call of one routine, with a lane for each result. Their usual
// schedules take several calls, which for these cost more than the arithmetic.
#pragma once

#include "jit/cpu/single_call.hpp"

namespace ingot::cpu {

/// None unless that is faster. A reduction's routine is made for its length, so this is only for
/// launches that will run many times.
std::optional<SingleCall> direct_call(const jit::Kernel& kernel, const jit::Geometry& geometry);

}  // namespace ingot::cpu
