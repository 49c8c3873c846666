#include "jit/ir/demands.hpp"

#include <algorithm>
#include <bit>

namespace ingot::ir {
namespace {

bool is_vector(const Instr& instr) { return !instr.uniform() && instr.type != Type::none; }

unsigned carries_of(const Program& routine, Id opener) {
  unsigned carries = 0;
  while (routine.code[opener + 1 + carries].op == Op::carry) ++carries;
  return carries;
}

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
  // An adder gives its result sooner.
  if (routine.hints.recurrent) return moved;
  for (const auto [opener, end] : innermost_loops(routine))
    balance_ports(routine, opener, end, moved);
  return moved;
}

bool is_streamed(const Program& routine, const Instr& store) {
  const auto stores_each_step = [&](const Instr& instr) {
    return instr.op == Op::store && routine.code[instr.in[0]].rate == Rate::step;
  };
  return routine.hints.streaming &&
         (stores_each_step(store) || std::ranges::none_of(routine.code, stores_each_step));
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

int recurrent_vectors(const Program& routine, int registers) {
  unsigned most = 1;
  for (Id id = 0; id < routine.code.size(); ++id) {
    if (routine.code[id].op == Op::loop) most = std::max(most, carries_of(routine, id));
  }
  return static_cast<int>(std::bit_floor(std::max(static_cast<unsigned>(registers) / most, 1U)));
}

int tile_vectors(const Program& routine, int registers) {
  unsigned most = 0;
  for (const InnerLoop& loop : innermost_loops(routine))
    most = std::max(most, carries_of(routine, loop.opener));
  // Each vector also needs a register for one factor, and all share one for the other.
  return static_cast<int>(
      std::bit_floor(std::max(static_cast<unsigned>(registers - 1) / (most + 1), 1U)));
}

}  // namespace ingot::ir
