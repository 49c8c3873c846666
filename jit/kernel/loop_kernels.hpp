// Kernels made from that of a loop.
#pragma once

#include "jit/kernel/kernel.hpp"

namespace ingot::jit {

/// The same kernel without the parts of its state, and the feeds, that no result depends on.
Kernel without_dead_state(Kernel kernel);

/// For each instruction of a recurrence's body: whether it changes from step to step, given the
/// inputs that do.
std::vector<bool> changing_values(const ir::Program& body,
                                  const std::function<bool(std::size_t input)>& moves);

// For a recurrence that runs in tiles. Its state is stored as one array for each field.

std::vector<ir::Storage> state_storage(const Kernel& kernel);
/// It starts from a stored state, whose fields follow its inputs.
Kernel resuming(const Kernel& kernel);
/// Its outputs are its last state.
Kernel pausing(const Kernel& kernel);
/// It has no stores.
Kernel skipping(const Kernel& kernel);

}  // namespace ingot::jit
