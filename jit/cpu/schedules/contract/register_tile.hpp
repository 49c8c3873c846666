// The routines of the microkernel, in IR.
#pragma once

#include "jit/cpu/schedules/contract/blocking.hpp"

namespace ingot::cpu::contract {

/// All that a register tile's routine depends on besides the kernel.
struct Design {
  std::size_t right_feed = 0;
  std::array<bool, 2> packs{};
  std::array<Ports, 2> ports;
  dim_t rows = 1;
  /// How many it adds up side by side, since the steps of one wait for each other.
  dim_t chains = 1;
  int lanes = 0;
  /// Whether it only takes a few more steps of chains that are in memory.
  bool streams = false;
  bool is_sequential = false;
  /// The storage of what is packed next, if the routine asks for that as it goes.
  std::optional<ir::Storage> upcoming;

  bool operator==(const Design&) const = default;
};

/// Whether its lanes are far apart, and its steps adjacent.
inline bool is_transposed(const Port& port) {
  return port.storage && port.lane_stride.value_or(jit::chain_length) == jit::chain_length &&
         port.step_stride == 1;
}

/// Ports: the left factor's inputs, each with an index that is its stride between the tile's rows;
/// the right factor's inputs; if there is one, the upcoming input and how many of its steps to ask
/// for in each chain; the number of terms; and the sums, whose steps are the tile's rows.
Sweep build_register_tile(const jit::Kernel& kernel, const Design& design);

/// Ports: the totals, and the chains, which start again.
Sweep build_add_chain(const jit::Kernel& kernel);

/// Ports: a block's chains as steps, their number, and the total.
Sweep build_add_in_order(const jit::Kernel& kernel);

}  // namespace ingot::cpu::contract
