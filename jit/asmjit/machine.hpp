// Writes a listing, one instruction per call.
#pragma once

#include <map>
#include <span>
#include <tuple>

#include "jit/asmjit/listing.hpp"

namespace ingot::x86 {

/// A vector as eight 32-bit words.
using Words = std::array<std::uint32_t, 8>;

enum class Label : std::uint32_t {};

class Machine {
 public:
  /// Starts an empty listing in the memory of `spare`.
  Machine(Listing spare, bool is_wide);

  /// Whether the next instructions are wide. Only those of a wide listing can be.
  bool is_wide() const { return is_wide_; }
  void set_wide(bool is_wide) { is_wide_ = is_wide; }

  /// Appends the instruction, and returns the new register that takes its result.
  Reg emit(Instruction instruction, Bank bank = Bank::vector);
  /// The same for a pure instruction, unless its result is already at hand in an open block.
  Reg shared(const Instruction& instruction, Bank bank = Bank::vector);
  void effect(Instruction instruction);

  // Vectors.
  Reg constant(const Words& words);
  Reg splat32(std::uint32_t bits);
  Reg splat64(std::uint64_t bits);
  Reg splat64(double value);
  Reg op(Opcode opcode, Reg a);
  Reg op(Opcode opcode, Reg a, Reg b, std::optional<int> immediate = {});
  Reg with_immediate(Opcode opcode, Reg a, int immediate);
  Reg load(Opcode opcode, Memory from, Xmm xmm = xmm_none);
  void store(Opcode opcode, Memory to, Reg value, Xmm xmm = xmm_none);
  Reg complement(Reg a);
  /// The low (0) or high (1) 128 bits of `a`, in the low bits of the result.
  Reg half(Reg a, std::size_t which);
  /// All of the scalar in every lane, or else its low half.
  Reg broadcast(Reg scalar, bool is_whole = true);
  Reg first_lane(Reg vector);

  // Scalars. Those without a side effect are shared.
  Reg number(std::int64_t value);
  Reg scalar(Opcode opcode, Reg a, Reg b);
  /// What `div` or `idiv` leaves over.
  Reg remainder(Opcode division, Reg a, Reg b);
  Reg scalar_min(Reg a, Reg b) { return choose(kIdCmovg, a, b); }
  Reg scalar_max(Reg a, Reg b) { return choose(kIdCmovl, a, b); }
  Reg address_of(Memory memory);
  Reg load_scalar(Opcode opcode, Memory from);
  /// Sets the flags, by `cmp` or `test`.
  void compare(Opcode opcode, Reg a, Reg b, Xmm halves = xmm_none);

  /// Read-only data, aligned as a vector.
  Memory pooled(std::span<const std::uint32_t> words);

  // Control. A variable may be assigned only as the last thing in a block.
  Reg variable(Reg initial);
  Reg copy(Reg value);
  void assign(Reg variable, Reg value);
  void advance(Reg variable, std::int64_t amount);
  Label new_label() { return static_cast<Label>(listing_.labels++); }
  void bind(Label label);
  void jump(Opcode opcode, Label label);
  void begin(InstructionKind block, float frequency);
  void end();

  const Register& operator[](Reg reg) const { return listing_.registers[reg]; }
  Listing finish() && { return std::move(listing_); }

 private:
  using Key = std::tuple<Opcode, Reg, Reg, Reg, Reg, std::int64_t, std::int32_t, int>;

  void append(Instruction instruction);
  Reg new_register(const Register& description);
  Reg choose(Opcode conditional_move, Reg a, Reg b);
  Instruction on_scalars(InstructionKind kind, Opcode opcode, Reg a, Reg b) const;

  Listing listing_;
  bool is_wide_;
  std::map<Words, Reg> constants_;
  std::map<Key, Reg> shared_;
  std::vector<std::map<Key, Reg>::iterator> shared_in_order_;
  std::vector<std::size_t> open_blocks_;  // how many results were shared before each
};

}  // namespace ingot::x86
