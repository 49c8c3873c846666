// Tries a one-argument function on every input of a type of at most 32 bits.
#pragma once

#include "test/support/math_functions.hpp"

namespace ingot::test {

/// On every `stride`-th f32 magnitude, with both signs.
MathErrors sweep_f32(const MathFunction& function, dim_t stride);

/// On every f16 or bf16.
MathErrors sweep_half(const MathFunction& function, DType dtype);

}  // namespace ingot::test
