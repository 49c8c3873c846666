// Every reduction and scan. `input` is the elements' type, and `result` the type to finish in.
#pragma once

#include "jit/kernel/accumulator.hpp"

namespace ingot::math {

enum class Nans : std::uint8_t { propagate, skip };
enum class Extreme : std::uint8_t { least, greatest };

/// Compensated if floating, else wrapping in 64 bits.
jit::Accumulator sum(DType input, DType result, Nans nans);
jit::Accumulator running_sum(DType input, DType result);
/// Of two operands of one type.
jit::Accumulator dot(DType input);
jit::Accumulator mean(DType input, Nans nans);
/// Also serves as a scan.
jit::Accumulator product(DType input, DType result);

/// Scalar `correction` holds, in the compute type, what to subtract from the count.
jit::Accumulator variance(DType input, Nans nans, int correction, bool take_root);
jit::Accumulator norm(DType input);

/// Also serves as a scan. On booleans these are `all` and `any`.
jit::Accumulator extreme(DType input, Extreme which, Nans nans);
jit::Accumulator position_of_extreme(DType input, Extreme which);

}  // namespace ingot::math
