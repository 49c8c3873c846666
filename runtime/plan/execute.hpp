// Runs a schedule on a snapshot's data.
#pragma once

#include "ingot/run.hpp"
#include "runtime/plan/schedule.hpp"

namespace ingot::stream {
class Streamer;
}

namespace ingot::plan {

/// Runs this process's share of a step that ranks divide, and gives its number of elements.
using StepSharer = std::function<dim_t(stream::Streamer&, const Step&)>;

/// Binds every pass to the device.
void prepare_launches(Schedule& schedule, jit::Backend& backend);

/// Each stage's results are committed as it ends, so an error loses nothing that is needed again.
/// An entry that already has memory in the snapshot is written there. `share` is the bytes of
/// each of the windows' shares.
void execute(const Schedule& schedule, graph::Snapshot& snapshot, jit::Backend& backend,
             const RunOptions& run, dim_t share, const StepSharer* sharer = nullptr);

}  // namespace ingot::plan
