// The Philox4x32-10 generator (Salmon, Moraes, Dror and Shaw, 2011), and draws made from one block.
#pragma once

#include <array>

#include "jit/math/float_bits.hpp"

namespace ingot::math {

/// Four 32-bit words, each in the low half of an i64 whose high half means nothing.
using PhiloxBlock = std::array<Value, 4>;

/// The block whose key is the i64 `seed` and whose counter is the i64 `position`.
PhiloxBlock philox(Value seed, Value position);

/// In [0, 1), for a floating `dtype`.
Value uniform(const PhiloxBlock& block, DType dtype);

/// Of mean 0 and variance 1, for a floating `dtype`.
Value normal(const PhiloxBlock& block, DType dtype);

/// The first 64 bits modulo the unsigned i64 `range`, in which 0 stands for 2^64. `reciprocal` is
/// `reciprocal_of(range)`.
Value integer_below(const PhiloxBlock& block, Value range, Value reciprocal);

constexpr std::uint64_t reciprocal_of(std::uint64_t range) {
  return range == 0 ? 0 : ~std::uint64_t{0} / range;
}

}  // namespace ingot::math
