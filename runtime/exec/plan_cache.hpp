// Executables that are ready to run on a device, and the forms that they are bound from.
#pragma once

#include "runtime/plan/executable.hpp"

namespace ingot::exec {

/// A loop that repeats a function finds its executable. One whose slices move or grow finds its
/// form, and binds that.
std::shared_ptr<const plan::Executable> executable_for(graph::Encoding function,
                                                       const plan::Options& options,
                                                       jit::Backend& backend);

/// Prepares the launches that its dispatches lack.
void prepare_launches(plan::Executable& executable, jit::Backend& backend);

}  // namespace ingot::exec
