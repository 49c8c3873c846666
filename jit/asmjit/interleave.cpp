#include "jit/asmjit/interleave.hpp"

#include <algorithm>
#include <bit>

#include "jit/asmjit/allocate.hpp"
#include "jit/asmjit/trip.hpp"

namespace ingot::x86 {
namespace {

constexpr std::size_t vector_registers = std::popcount(allocatable[1]);

// The most registers that one group's values need at once.
std::size_t peak_registers(const ir::Program& routine) {
  const auto& code = routine.code;
  std::vector<bool> live(code.size());
  std::size_t now = 0;
  std::size_t peak = 1;
  const auto size = [&](ir::Id id) { return bit_width(code[id].type) == 64 ? 2U : 1U; };
  for (auto id = static_cast<ir::Id>(code.size()); id-- > routine.lane_start;) {
    if (live[id]) now -= size(id);
    for (const ir::Id operand : code[id].in) {
      if (operand == ir::no_id || code[operand].uniform() || live[operand]) continue;
      live[operand] = true;
      now += size(operand);
    }
    peak = std::max(peak, now);
  }
  return peak;
}

// 64-bit values take two registers a group, and so are interleaved already.
bool is_mostly_wide(const ir::Program& routine) {
  int balance = 0;
  for (const ir::Instr& instr : routine.code) {
    if (!instr.uniform()) balance += bit_width(instr.type) == 64 ? 1 : -1;
  }
  return balance > 0;
}

}  // namespace

std::size_t groups_per_trip(const ir::Program& routine) {
  const auto expected = static_cast<std::size_t>(routine.hints.lanes);
  if (expected != 0 && expected < group_lanes) return 0;
  const std::size_t peak = peak_registers(routine);
  std::size_t groups =
      std::bit_floor(std::clamp(vector_registers / peak, std::size_t{1}, max_groups));
  // A lone chain of dependent instructions leaves the processor idle enough to pay for some spills.
  if (groups == 1 && peak <= vector_registers && !is_mostly_wide(routine)) groups = 2;
  while (expected / group_lanes % groups != 0) groups /= 2;
  return groups;
}

}  // namespace ingot::x86
