// Finds the fastest schedule that fits in the memory that is left.
#pragma once

#include <array>

#include "runtime/plan/schedule.hpp"

namespace ingot::plan {

struct Fit {
  /// Ready to run. If none fits, it is the one that needs least.
  std::shared_ptr<const Schedule> schedule;
  dim_t need;
  dim_t room;
  /// The bytes of each of the windows' shares.
  dim_t share;
};

/// What a plan depends on besides the graph, for the snapshot's key.
std::array<dim_t, 3> salt_of(const Conditions& conditions, const jit::Backend& backend);

/// `limit` is the call's own, or 0.
Fit fit_to_memory(const graph::Snapshot& snapshot, const Conditions& conditions,
                  jit::Backend& backend, dim_t limit);

/// Throws the ResourceError for a schedule that needs more than there is room for.
[[noreturn]] void refuse(const Fit& fit, const graph::Snapshot& snapshot, Device device,
                         dim_t limit);

}  // namespace ingot::plan
