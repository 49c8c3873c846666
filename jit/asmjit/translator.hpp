// Translates a routine's instructions, keeping track of the registers that hold their values.
//
// A uniform value is one vector of equal lanes. A uniform i64 is also a scalar, for addresses and
// counts; whichever of the two nothing reads is removed afterwards. In a scalar routine
// (ir/scalar.hpp) every value is uniform, and an i32 is a scalar too.
#pragma once

#include "jit/asmjit/trip.hpp"

namespace ingot::x86 {

class Translator {
 public:
  /// `call` is the scalar that points to the `cpu::Call`.
  Translator(Machine& m, const ir::Program& routine, Reg call);

  void call_section();
  void row_section(Reg row);
  void lane_section(Trip trip);

  /// The address at lane 0 of the row, if no loop moves it. Valid after `row_section`.
  Memory row_address(const ir::Instr& access);

 private:
  struct Held {
    Parts parts;
    bool wide = false;  // which a mask's type does not tell
    Reg scalar = no_reg;
  };

  struct Block {
    Label top;
    Label done;
  };

  /// The instructions that act if a tested mask is false.
  struct Flags {
    Opcode jump_unless;
    Opcode move_unless;
  };

  // translator.cpp
  void translate(ir::Id id);
  Held on_vectors(const ir::Instr& instr);
  Held multiplied_by_one(const ir::Instr& instr);
  Held arithmetic(const ir::Instr& instr);
  Held fused_multiply_add(const ir::Instr& instr);
  Held conversion(const ir::Instr& instr);
  Held mask_logic(const ir::Instr& instr);
  const Held& held(ir::Id id);
  Parts mask(ir::Id id, bool wide);
  std::optional<std::uint64_t> known(ir::Id id) const;
  std::size_t parts_of(const ir::Instr& instr, bool wide) const;
  template <class Make>
  Held each_part(const ir::Instr& instr, bool wide, Make make);

  // control.cpp
  void open_block(ir::Id opener);
  void close_block(ir::Id end);
  void broadcast_carries(ir::Id opener);

  // integers.cpp
  bool has_scalar(const ir::Instr& instr) const;
  void hold_scalar(ir::Id id, Reg scalar);
  Reg low_half(ir::Id id);
  Reg extended(ir::Id id, bool is_signed);
  std::optional<Reg> on_scalars(const ir::Instr& instr);
  std::optional<Reg> in_scalar_routine(const ir::Instr& instr);
  Flags test_any(ir::Id mask);
  void store_uniform(const ir::Instr& store);

  // addressing.cpp
  Reg buffer(const ir::Instr& access);
  Reg sum_of_terms(ir::Id offset, bool moving, dim_t& displacement, int depth = 0);
  Memory trip_address(const ir::Instr& access);
  Elements elements(const ir::Instr& access);
  Held read(const ir::Instr& instr);
  void write(ir::Id store);
  void flush_loads();

  Machine& m_;
  const ir::Program& routine_;
  const std::vector<ir::Instr>& code_;
  bool is_scalar_;
  Reg arguments_;
  Reg buffers_;
  Reg row_ = no_reg;
  Trip* trip_ = nullptr;
  std::vector<bool> on_multiplier_;
  std::vector<Held> held_;
  std::vector<ir::Id> waiting_loads_;  // issued at their first use, to keep registers free
  std::vector<Block> blocks_;
  std::vector<std::optional<Memory>> tables_;
};

/// Whether the instruction names elements by an offset and a stride.
constexpr bool is_strided_access(const ir::Instr& instr) {
  return instr.op == ir::Op::load || instr.op == ir::Op::store || instr.op == ir::Op::prefetch;
}

}  // namespace ingot::x86
