// Register allocation. Each value has one place for its whole life, so control flow needs no moves.
//
// That costs little here: an AVX2 instruction reads one operand from memory almost for free, and a
// constant that wins no register is read from the pool without ever being stored.
#pragma once

#include "jit/asmjit/listing.hpp"

namespace ingot::x86 {

/// The registers that values may have, by their numbers in the encoding. The encoder keeps rax,
/// rdx, ymm14 and ymm15 for operands that live in memory, and rsi points to the frame.
inline constexpr std::array<std::uint32_t, 2> allocatable{0xFFAA, 0x3FFF};

struct Location {
  enum class Kind : std::uint8_t { unused, physical, frame, pool };

  Kind kind = Kind::unused;
  std::int32_t number = 0;  // of the register, or the offset in bytes

  bool in_register() const { return kind == Kind::physical; }
  bool operator==(const Location&) const = default;
};

struct Allocation {
  std::vector<Location> locations;  // of each virtual register
  std::uint32_t scalars_used = 0;   // one bit per physical register
  std::size_t frame_bytes = 0;
};

Allocation allocate(const Listing& listing);

}  // namespace ingot::x86
