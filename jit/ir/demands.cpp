#include "jit/ir/demands.hpp"

#include <algorithm>
#include <bit>

namespace ingot::ir {
namespace {

bool is_vector(const Instr& instr) { return !instr.uniform() && instr.type != Type::none; }

// Evens out the ports in [first, last). An addition that feeds a carry keeps the faster adder.
void balance_ports(const Program& routine, Id first, Id last, std::vector<bool>& moved) {
  std::vector<Id> movable;
  int surplus = 0;
  for (Id id = first; id < last; ++id) {
    const Instr& instr = routine.code[id];
    if (instr.op == Op::next) std::erase(movable, instr.in[1]);
    if (!is_vector(instr) || !is_real(instr.type)) continue;
    // Minima and maxima share the multipliers' ports.
    if (instr.op == Op::mul || instr.op == Op::fma || instr.op == Op::min || instr.op == Op::max) {
      --surplus;
    }
    if (instr.op == Op::add || instr.op == Op::sub) {
      ++surplus;
      movable.push_back(id);
    }
  }
  for (; surplus > 1 && !movable.empty(); surplus -= 2) {
    moved[movable.back()] = true;
    movable.pop_back();
  }
}

}  // namespace

int common_bits(const Program& routine) {
  int balance = 0;
  for (const Instr& instr : routine.code) {
    if (is_vector(instr) && instr.type != Type::mask) {
      balance += bit_width(instr.type) == 64 ? 1 : -1;
    }
  }
  return balance > 0 ? 64 : 32;
}

int live_registers(const Program& routine, int lane_bits) {
  const auto& code = routine.code;
  std::vector<bool> live(code.size());
  int current = 0;
  int most = 0;
  int regions = 0;
  const auto mark = [&](Id id, bool needed) {
    if (id == no_id || !is_vector(code[id]) || live[id] == needed) return;
    live[id] = needed;
    current += (needed ? 1 : -1) * (bit_width(code[id].type) > lane_bits ? 2 : 1);
  };
  for (auto id = static_cast<Id>(code.size()); id-- > 0;) {
    const Instr& instr = code[id];
    if (instr.op == Op::end && code[instr.in[0]].op == Op::region) ++regions;
    if (instr.op == Op::region) --regions;
    mark(id, false);
    for (const Id operand : instr.in) mark(operand, true);
    if (instr.op == Op::next) mark(instr.in[0], false);  // its next value takes its place
    if (regions == 0) most = std::max(most, current);
  }
  return most;
}

std::vector<bool> additions_to_move(const Program& routine) {
  std::vector<bool> moved(routine.code.size());
  // So few lanes leave the ports idle, and only wait longer for a multiplier.
  const Hints& hints = routine.hints;
  if (hints.lanes > 0 && hints.lanes < 16 && !hints.register_tile) return moved;
  for (const auto [opener, end] : innermost_loops(routine))
    balance_ports(routine, opener, end, moved);
  return moved;
}

std::vector<InnerLoop> innermost_loops(const Program& routine) {
  std::vector<InnerLoop> loops;
  Id latest = no_id;
  for (Id id = 0; id < routine.code.size(); ++id) {
    const Instr& instr = routine.code[id];
    if (instr.op == Op::loop) latest = id;
    if (instr.op == Op::end && instr.in[0] == latest) loops.push_back({latest, id});
  }
  return loops;
}

int tile_vectors(const Program& routine, int registers) {
  unsigned most = 0;
  for (const InnerLoop& loop : innermost_loops(routine)) {
    unsigned sums = 0;
    while (routine.code[loop.opener + 1 + sums].op == Op::carry) ++sums;
    most = std::max(most, sums);
  }
  // Each vector also needs a register for one factor, and all share one for the other.
  return static_cast<int>(
      std::bit_floor(std::max(static_cast<unsigned>(registers - 1) / (most + 1), 1U)));
}

}  // namespace ingot::ir
