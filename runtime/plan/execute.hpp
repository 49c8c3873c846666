// Runs a schedule on a snapshot's data.
#pragma once

#include "runtime/plan/schedule.hpp"

namespace ingot::plan {

/// Binds every pass to the device.
void prepare_launches(Schedule& schedule, jit::Backend& backend);

/// Each stage's results are committed as it ends, so an error loses nothing that is needed again.
/// An entry that already has memory in the snapshot is written there.
void execute(const Schedule& schedule, graph::Snapshot& snapshot, jit::Backend& backend);

}  // namespace ingot::plan
