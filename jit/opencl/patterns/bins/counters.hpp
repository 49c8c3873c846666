// How a work-group holds the bins of a kernel's outputs in 32-bit *cells* of local memory.
#pragma once

#include "jit/opencl/patterns/bins/bounds.hpp"
#include "jit/opencl/patterns/schedule.hpp"

namespace ingot::opencl::bins {

enum class Amounts : std::uint8_t {
  /// One cell, which a work-group's share of the positions is too short to overflow.
  small,
  /// One cell for each limb of many real sums. A digit seldom overflows it, and then carries into
  /// global memory, where a few sums would be crowded.
  digits,
  /// Two cells for each word.
  any,
};

struct Output {
  Amounts amounts;
  /// Of a slot in global memory.
  dim_t words;
  /// How many of them one position adds to.
  dim_t touched;
  /// Of small amounts.
  Bounds bounds;

  /// Of a slot, if at most `window` of its words are local.
  dim_t cells(dim_t window) const {
    return amounts == Amounts::any ? 2 * words : std::min(words, window);
  }
};

struct Counters {
  std::vector<Output> outputs;
  /// The cells that the kernel declares; none if the bins stay in global memory.
  dim_t room = 0;
  /// Data seldom fills more than a few adjacent limbs, so only this many need be local.
  dim_t window = 0;
  /// Those that one copy of all the bins takes.
  dim_t cells = 0;
  /// The most positions that a work-group may take.
  dim_t most_share = 0;

  bool has_window(std::size_t output) const { return room > 0 && outputs[output].words > window; }
};

Counters counters_for(const Problem& problem);

}  // namespace ingot::opencl::bins
