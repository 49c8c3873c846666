// What a routine asks of a processor's vector unit, for the executors that generate code.
#pragma once

#include <vector>

#include "jit/ir/program.hpp"

namespace ingot::ir {

/// The width, 32 or 64, of most of the values that differ between lanes.
int common_bits(const Program& routine);

/// The most registers that one vector of `lane_bits` lanes keeps busy, outside the rare regions.
int live_registers(const Program& routine, int lane_bits);

/// For each instruction: whether it is an addition or subtraction, in a loop with too many of them,
/// that is better issued as a fused multiply-add by 1 where multipliers have ports of their own.
std::vector<bool> additions_to_move(const Program& routine);

/// Whether a store should bypass the cache. Where a loop stores at each step, what the routine
/// stores besides is little, and may be wanted again soon.
bool is_streamed(const Program& routine, const Instr& store);

/// A loop that holds no other: the instructions that open and close it.
struct InnerLoop {
  Id opener;
  Id end;
};

std::vector<InnerLoop> innermost_loops(const Program& routine);

/// For `Hints::recurrent`: the most vectors of lanes, a power of two, whose states fit in so many
/// registers. Anything else costs less to spill than to wait for.
int recurrent_vectors(const Program& routine, int registers);

/// For `Hints::register_tile`: how many vectors of lanes, a power of two, fit in so many registers.
int tile_vectors(const Program& routine, int registers);

}  // namespace ingot::ir
