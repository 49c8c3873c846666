// Register allocation. No value returns from memory to a register, so control flow needs no moves.
//
// That costs little here: an AVX2 instruction reads one operand from memory almost for free, and a
// constant that wins no register is read from the pool without ever being stored.
#pragma once

#include "jit/asmjit/listing.hpp"

namespace ingot::x86 {

/// The registers that values may have, by their numbers in the encoding. The encoder keeps rax,
/// rdx, ymm14 and ymm15 for operands that live in memory, and rsi points to the frame.
inline constexpr std::array<std::uint32_t, 2> allocatable{0xFFAA, 0x3FFF};

/// An instruction's place in the listing.
using Position = std::uint32_t;

/// A value may have a register, a place in memory, or both: then it is stored as it is computed.
struct Location {
  std::optional<std::uint32_t> physical;
  Position last = 0;                 // the last instruction that may read the register
  std::optional<std::int32_t> slot;  // its offset in the frame; a constant is in the pool instead
};

struct Allocation {
  std::vector<Location> locations;  // of each virtual register
  std::uint32_t scalars_used = 0;   // one bit per physical register
  std::size_t frame_bytes = 0;
};

Allocation allocate(const Listing& listing);

}  // namespace ingot::x86
