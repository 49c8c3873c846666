// Runs an executable on buffers and numbers.
#pragma once

#include <functional>

#include "ingot/run.hpp"
#include "runtime/exec/lookup.hpp"
#include "runtime/graph/arguments.hpp"

namespace ingot::exec {

class TiledStage;

/// Runs this process's share of a stage that ranks divide, and gives its number of elements.
using StageSharer = std::function<dim_t(TiledStage&)>;

/// Each stage's results are committed as it ends, so an error loses nothing that is needed again.
/// The observer and the sharer may be null.
void run(const Fit& fit, graph::Arguments arguments, jit::Backend& backend,
         const RunOptions& options, graph::Observer* observer, const StageSharer* sharer = nullptr);

}  // namespace ingot::exec
