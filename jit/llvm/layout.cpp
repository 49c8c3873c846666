#include "jit/llvm/layout.hpp"

#include <algorithm>
#include <bit>

namespace ingot::orc {
namespace {

using ir::Id;
using ir::Instr;
using ir::Op;

// Beyond these numbers of instructions, more copies of a body cost more to compile than they gain.
constexpr int longest_in_pairs = 600;
constexpr int longest_in_fours = 150;
constexpr int longest_compact = 24;

bool is_vector(const Instr& instr) { return !instr.uniform() && instr.type != ir::Type::none; }

int common_bits(const ir::Program& routine) {
  int balance = 0;
  for (const Instr& instr : routine.code) {
    if (is_vector(instr) && instr.type != ir::Type::mask) {
      balance += bit_width(instr.type) == 64 ? 1 : -1;
    }
  }
  return balance > 0 ? 64 : 32;
}

// The most registers that one vector of lanes keeps busy, leaving out the rarely run regions.
int live_registers(const ir::Program& routine, int lane_bits) {
  const auto& code = routine.code;
  std::vector<bool> live(code.size());
  int current = 0;
  int most = 0;
  int regions = 0;
  const auto mark = [&](Id id, bool needed) {
    if (id == ir::no_id || !is_vector(code[id]) || live[id] == needed) return;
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

// Evens out the ports in [first, last). An addition that feeds a carry keeps the faster adder.
void balance_ports(const ir::Program& routine, Id first, Id last, std::vector<bool>& moved) {
  std::vector<Id> movable;
  int surplus = 0;
  for (Id id = first; id < last; ++id) {
    const Instr& instr = routine.code[id];
    if (instr.op == Op::next) std::erase(movable, instr.in[1]);
    if (!is_vector(instr) || !is_real(instr.type)) continue;
    if (instr.op == Op::mul || instr.op == Op::fma) --surplus;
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

std::vector<bool> additions_to_move(const ir::Program& routine) {
  std::vector<bool> moved(routine.code.size());
  Id innermost = ir::no_id;
  for (Id id = 0; id < routine.code.size(); ++id) {
    const Instr& instr = routine.code[id];
    if (instr.op == Op::loop) innermost = id;
    if (instr.op == Op::end && instr.in[0] == innermost)
      balance_ports(routine, innermost, id, moved);
  }
  return moved;
}

}  // namespace

Layout choose_layout(const ir::Program& routine, const Target& target) {
  Layout layout{.lane_bits = common_bits(routine)};
  layout.lanes = target.register_bits / layout.lane_bits;

  const auto length = std::ranges::count_if(routine.code, [](auto& i) { return !i.uniform(); });
  layout.compact = length <= longest_compact;
  layout.vectors = length <= longest_in_fours ? 4 : length <= longest_in_pairs ? 2 : 1;
  // A few spills cost less than waiting for results, unless they lie on a loop's carried path.
  const int live = live_registers(routine, layout.lane_bits);
  const bool loops = std::ranges::count(routine.code, Op::loop, &Instr::op) > 0;
  if (live > (loops ? target.registers / 4 : target.registers * 2 / 3))
    layout.vectors = std::min(layout.vectors, 2);
  if (live > target.registers) layout.vectors = 1;

  if (routine.hints.lanes > 0) {
    const int fitting =
        static_cast<int>(std::bit_floor(static_cast<unsigned>(routine.hints.lanes)));
    layout.lanes = std::min(layout.lanes, fitting);
    layout.vectors = std::min(layout.vectors, fitting / layout.lanes);
    if (routine.hints.lanes % (layout.lanes * layout.vectors) == 0) layout.compact = false;
  }

  layout.on_multiplier =
      target.separate_adders ? additions_to_move(routine) : std::vector<bool>(routine.code.size());
  return layout;
}

}  // namespace ingot::orc
