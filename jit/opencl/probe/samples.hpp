// The operands on which the probe tries each instruction.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "jit/ir/program.hpp"

namespace ingot::opencl {

/// The bits of three values of one type.
using Sample = std::array<std::uint64_t, 3>;

inline constexpr dim_t sample_count = 2048;

/// Every pair of edge values, then random ones. They are the same every time, and so is a verdict.
std::vector<Sample> samples_of(ir::Type type);

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
T value_of(std::uint64_t bits) {
  if constexpr (sizeof(T) < 4) {
    return static_cast<T>(bits);
  } else {
    return std::bit_cast<T>(static_cast<BitsOf<T>>(bits));
  }
}

template <class T>
std::uint64_t bits_of(T value) {
  if constexpr (sizeof(T) < 4) {
    return value;
  } else {
    return std::bit_cast<BitsOf<T>>(value);
  }
}

}  // namespace ingot::opencl
