#include "jit/llvm/layout.hpp"

#include <algorithm>
#include <bit>

#include "jit/ir/demands.hpp"

namespace ingot::orc {
namespace {

using ir::Instr;
using ir::Op;

// Beyond these numbers of instructions, more copies of a body cost more to compile than they gain.
constexpr int longest_in_pairs = 600;
constexpr int longest_in_fours = 150;
constexpr int longest_search = 40;
constexpr int longest_compact = 24;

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
  // Short loops of neighbouring lanes overlap anyway, so they need not spill to run side by side.
  const bool short_loops = loops && routine.hints.lanes == 0;
  if (live > target.registers / (short_loops ? 2 : 1)) layout.vectors = 1;

  // Each step of a search waits for the loads of the one before, and only more lanes hide that.
  const bool searches = short_loops && std::ranges::count(routine.code, Op::gather, &Instr::op) > 0;
  if (searches && length <= longest_search) layout.vectors = 8;

  if (routine.hints.lanes > 0) {
    const int fitting =
        static_cast<int>(std::bit_floor(static_cast<unsigned>(routine.hints.lanes)));
    layout.lanes = std::min(layout.lanes, fitting);
    // A loop that took only some of the lanes would skip through memory, and come back for the
    // rest.
    if (loops && length <= longest_in_fours) layout.vectors = 4;
    layout.vectors = std::min(layout.vectors, fitting / layout.lanes);
    if (routine.hints.lanes % (layout.lanes * layout.vectors) == 0) layout.compact = false;
  }

  layout.on_multiplier =
      target.separate_adders ? additions_to_move(routine) : std::vector<bool>(routine.code.size());
  return layout;
}

}  // namespace ingot::orc
