#include "jit/asmjit/interleave.hpp"

#include <algorithm>
#include <bit>

#include "jit/asmjit/allocate.hpp"
#include "jit/asmjit/trip.hpp"
#include "jit/ir/demands.hpp"

namespace ingot::x86 {

std::size_t groups_per_trip(const ir::Program& routine, bool is_wide) {
  constexpr std::size_t registers = std::popcount(allocatable[1]);
  const auto expected = static_cast<std::size_t>(routine.hints.lanes);
  if (expected != 0 && expected < group_lanes) return 0;
  if (routine.hints.register_tile) {
    const auto fitting = static_cast<std::size_t>(tile_vectors(routine, int{registers}));
    const std::size_t wanted = expected != 0 ? expected / lanes_per_group(is_wide) : max_groups;
    return std::clamp(fitting / (common_bits(routine) == 64 ? 2 : 1), std::size_t{1},
                      std::min(wanted, max_groups));
  }
  const auto peak = static_cast<std::size_t>(std::max(live_registers(routine, 32), 1));
  std::size_t groups = std::bit_floor(std::clamp(registers / peak, std::size_t{1}, max_groups));
  // A lone chain of dependent instructions leaves the processor idle enough to pay for some spills.
  // 64-bit values take two registers a group, and so make two chains already.
  if (groups == 1 && peak <= registers && common_bits(routine) == 32) groups = 2;
  if (routine.hints.recurrent) {
    const int per_group = common_bits(routine) / 32;
    const auto fitting =
        static_cast<std::size_t>(recurrent_vectors(routine, int{registers} / per_group));
    groups = std::max(groups, std::min(fitting, max_groups / static_cast<std::size_t>(per_group)));
  }
  while (expected / group_lanes % groups != 0) groups /= 2;
  return groups;
}

}  // namespace ingot::x86
