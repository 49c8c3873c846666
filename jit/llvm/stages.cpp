#include "jit/llvm/stages.hpp"

#include <algorithm>
#include <span>

#include "jit/ir/pairs.hpp"
#include "jit/support/integers.hpp"

namespace ingot::orc {
namespace {

using ir::Id;
using ir::Instr;
using ir::Op;

constexpr std::size_t stages = 4;
// The processor overlaps shorter bodies by itself.
constexpr std::size_t shortest_staged = 40;
constexpr std::size_t most_slack = 12;

bool takes_any_operands(const Instr& instr) {
  const bool divides_integers =
      instr.op == Op::div_u || (instr.op == Op::div && is_integer(instr.type));
  const bool may_fault = divides_integers || instr.op == Op::gather || instr.op == Op::lookup;
  return instr.op != Op::loop && (instr.uniform() || !may_fault);
}

}  // namespace

Id end_of(const ir::Program& routine, Id opener) {
  Id end = opener;
  while (routine.code[end].op != Op::end || routine.code[end].in[0] != opener) ++end;
  return end;
}

Id after(const ir::Program& routine, Id id) {
  if (half_of(routine, id) == ir::Half::first) return id + 2;
  return (routine.code[id].op == Op::region ? end_of(routine, id) : id) + 1;
}

std::vector<Id> live_at(const ir::Program& routine, Id cut) {
  std::vector<bool> is_used(cut);
  for (Id id = cut; id < routine.code.size(); ++id) {
    for (const Id operand : routine.code[id].in) {
      if (operand < cut) is_used[operand] = true;
    }
  }
  std::vector<Id> live;
  for (Id id = routine.lane_start; id < cut; ++id) {
    if (is_used[id]) live.push_back(id);
  }
  return live;
}

std::vector<Id> cut_into_stages(const ir::Program& routine, int registers) {
  const auto& code = routine.code;
  if (!std::ranges::all_of(code, takes_any_operands)) return {};
  // A region is rare, so it counts as one instruction.
  std::vector<Id> starts;
  for (Id id = routine.lane_start; id < code.size(); id = after(routine, id)) starts.push_back(id);
  if (starts.size() < shortest_staged) return {};

  // What passes from one stage to the next is moved at every trip, so each cut shifts a little to
  // where that is least.
  const auto passed = [&](Id cut) { return std::ssize(live_at(routine, cut)); };
  const std::size_t length = starts.size() / stages, slack = std::min(length / 4, most_slack);
  std::vector<Id> cuts;
  dim_t needed = 0;
  for (std::size_t i = 1; i < stages; ++i) {
    cuts.push_back(
        std::ranges::min(std::span(starts).subspan(i * length - slack, 2 * slack + 1), {}, passed));
    needed += passed(cuts.back());
  }
  const auto stores_early = [&](Id id) {
    return code[id].op == Op::store && half_of(routine, id) != ir::Half::second &&
           (id < cuts.back() || !std::ranges::binary_search(starts, id));
  };
  for (Id id = 0; id < code.size(); ++id) {
    if (stores_early(id)) return {};
  }
  return needed <= registers ? cuts : std::vector<Id>{};
}

}  // namespace ingot::orc
