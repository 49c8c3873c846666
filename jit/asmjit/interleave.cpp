#include "jit/asmjit/interleave.hpp"

#include <algorithm>

#include "jit/asmjit/trip.hpp"

namespace ingot::x86 {
namespace {

// A few more values than there are registers cost less than the latency that they hide.
constexpr std::size_t register_budget = 20;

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

}  // namespace

std::size_t groups_per_trip(const ir::Program& routine) {
  const auto expected = static_cast<std::size_t>(routine.hints.lanes);
  if (expected != 0 && expected < group_lanes) return 0;
  const std::size_t peak = peak_registers(routine);
  std::size_t groups = max_groups;
  while (groups > 1 && (groups * peak > register_budget || expected / group_lanes % groups != 0)) {
    groups /= 2;
  }
  return groups;
}

}  // namespace ingot::x86
