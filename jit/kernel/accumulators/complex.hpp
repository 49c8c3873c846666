// Reductions of complex numbers, from those of their parts.
#pragma once

#include "jit/kernel/accumulators/accumulators.hpp"

namespace ingot::math {

/// What the results for the two parts make: a complex number, or as a real one their sum or the
/// root of the sum of their squares.
enum class Join : std::uint8_t { pair, sum, hypot };

/// Takes a complex first operand where `real` takes a real one. If NaNs are skipped, a NaN in
/// either part leaves out both.
jit::Accumulator of_parts(jit::Accumulator real, Join join, Nans nans = Nans::propagate);

}  // namespace ingot::math
