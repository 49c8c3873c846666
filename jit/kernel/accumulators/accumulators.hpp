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
/// The same for a contraction. What is computed in f32 may have any result that is no wider.
jit::Accumulator matrix_product(DType input, DType result);
jit::Accumulator mean(DType input, Nans nans);
/// Also serves as a scan.
jit::Accumulator product(DType input, DType result);

/// Scalar `correction` holds, in the compute type, what to subtract from the count.
jit::Accumulator variance(DType input, Nans nans, int correction, bool take_root);
jit::Accumulator norm(DType input);

/// The normalisations multiply each row by a power of two that keeps their arithmetic in range. It
/// is 1 for ordinary rows. These give that scale or a statistic of the scaled row, for f32 and f64,
/// and the parts of one cost a single reduction.
enum class Statistic : std::uint8_t { scale, mean, spread };

/// Shrinks a row whose deviations from its mean could overflow. Has no spread.
jit::Accumulator scaled_mean(DType input, Statistic part);
/// Shrinks a row whose norm is huge and, if it `lifts`, lifts one whose root mean square is
/// subnormal. The spread is the norm, and there is no mean.
jit::Accumulator scaled_norm(DType input, bool lifts, Statistic part);
/// Lifts a row whose standard deviation, which is the spread, is subnormal.
jit::Accumulator lifted_moments(DType input, Statistic part);

/// The exponent of a lifted row's scale. It makes the least spread of 2^63 elements normal.
int lift_of(DType input);

/// Also serves as a scan. On booleans these are `all` and `any`.
jit::Accumulator extreme(DType input, Extreme which, Nans nans);
jit::Accumulator position_of_extreme(DType input, Extreme which);

/// These take a boolean second operand, and leave out the elements where it is false. If that is
/// all of them, they give NaN, NaN and -1.
jit::Accumulator masked_mean(DType input);
jit::Accumulator masked_variance(DType input, int correction, bool take_root);
jit::Accumulator masked_position(DType input, Extreme which);

}  // namespace ingot::math
