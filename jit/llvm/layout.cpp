#include "jit/llvm/layout.hpp"

#include <algorithm>
#include <bit>

namespace ingot::orc {
namespace {

using ir::Id;
using ir::Instr;
using ir::Op;

// Beyond this many instructions, a second copy costs more to compile than it gains.
constexpr int longest_interleaved = 600;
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

// The most registers that the carries of one loop take, for one vector of lanes.
int carried_registers(const ir::Program& routine, int lane_bits) {
  int most = 0;
  int current = 0;
  bool in_loop = false;
  for (const Instr& instr : routine.code) {
    if (instr.op != Op::carry) {
      in_loop = instr.op == Op::loop;
      current = 0;
    } else if (in_loop) {
      current += bit_width(instr.type) > lane_bits ? 2 : 1;
      most = std::max(most, current);
    }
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
  layout.vectors = layout.compact ? 4 : length <= longest_interleaved ? 2 : 1;
  const int carried = carried_registers(routine, layout.lane_bits);
  while (layout.vectors > 1 && layout.vectors * carried > target.registers * 3 / 4) {
    layout.vectors /= 2;
  }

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
