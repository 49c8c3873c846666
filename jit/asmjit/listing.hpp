// x86-64 instructions on an unlimited supply of registers: the machine IR.
//
// lower.hpp makes a listing, simplify.hpp prunes it, allocate.hpp places its registers and
// encode.hpp assembles it.
#pragma once

#include <asmjit/x86/x86globals.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace ingot::x86 {

using Opcode = asmjit::x86::Inst::Id;
using enum asmjit::x86::Inst::Id;

inline constexpr int vector_bytes = 32;
/// See widening.hpp.
inline constexpr int wide_vector_bytes = 64;

/// A virtual register, numbered by its place in `Listing::registers`.
using Reg = std::uint32_t;
inline constexpr Reg no_reg = ~Reg{0};

enum class Bank : std::uint8_t { scalar, vector };

struct Register {
  Bank bank;
  /// Only variables are written more than once.
  bool variable = false;
  /// A constant vector has no instruction: it is read from this offset in the pool.
  std::optional<std::int32_t> pooled;
  /// The value of a constant scalar.
  std::optional<std::int64_t> known;
  /// A register whose bits are all the opposite of this one's.
  Reg complement = no_reg;
};

/// The address `base + (index << shift) + offset`. The frame and the pool stand in for a base.
struct Memory {
  enum class Space : std::uint8_t { none, pointer, frame, pool };

  Space space = Space::none;
  std::uint8_t shift = 0;
  std::int32_t offset = 0;
  Reg base = no_reg;
  Reg index = no_reg;

  Memory operator+(std::int64_t bytes) const {
    Memory moved = *this;
    moved.offset += static_cast<std::int32_t>(bytes);
    return moved;
  }
};

inline Memory at(Reg base, Reg index = no_reg, int shift = 0) {
  return {Memory::Space::pointer, static_cast<std::uint8_t>(shift), 0, base, index};
}

/// The frame starts with vectors through which lanes pass to and from scalar registers.
enum class ScratchSlot : std::uint8_t { first, second, lane_numbers, count };

inline Memory scratch_slot(ScratchSlot slot) {
  return {.space = Memory::Space::frame, .offset = static_cast<int>(slot) * vector_bytes};
}

enum class InstructionKind : std::uint8_t {
  parameter,  // out = the routine's Call
  compute,    // opcode out, in..., memory, immediate
  fused,      // out = in[0] * in[1] + in[2], with the signs of the opcode, which is a 213 form
  update,     // out = in[0]; opcode out, (in[1] or immediate)
  divide,     // out = in[0] / in[1]
  remainder,  // out = in[0] % in[1]
  move,       // out = in[0]
  effect,     // opcode memory, in..., immediate: a store, a comparison or a fence
  jump,       // opcode to label `immediate`
  label,
  // Blocks nest. They emit nothing, and tell the allocator what repeats and how often it runs.
  begin_loop,
  begin_branch,
  end_block,
};

/// Which operands of a `compute` may be read straight from memory.
enum class Folds : std::uint8_t { none, first, second, either };

/// Operands of which the instruction names only the low 128 bits, or the low 32 of a scalar.
enum Xmm : std::uint8_t { xmm_none = 0, xmm_out = 1, xmm_first = 2, xmm_second = 4, xmm_all = 7 };

struct Instruction {
  InstructionKind kind = InstructionKind::compute;
  Folds folds = Folds::none;
  Xmm xmm = xmm_none;
  bool is_wide = false;
  Opcode opcode = kIdNone;
  Reg out = no_reg;
  std::array<Reg, 3> in{no_reg, no_reg, no_reg};
  Memory memory;
  std::optional<std::int64_t> immediate;
  float frequency = 1;  // of a block, relative to the code around it

  template <class Visit>
  void for_each_input(Visit visit) const {
    for (const Reg reg : {in[0], in[1], in[2], memory.base, memory.index}) {
      if (reg != no_reg) visit(reg);
    }
  }
};

struct Listing {
  std::vector<Instruction> code;
  std::vector<Register> registers;
  std::vector<std::uint32_t> pool;
  std::size_t labels = 0;
  /// Of a vector in the pool or the frame.
  int slot_bytes = vector_bytes;
};

}  // namespace ingot::x86
