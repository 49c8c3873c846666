// The cache of kernels that are bound to a geometry.
#pragma once

#include "jit/kernel/backend.hpp"

namespace ingot {

/// Plans and tiles that differ only in offsets, as the steps of a loop over rows do, share one,
/// unless the device makes another more quickly. The kernel must outlive every run of the launch.
std::shared_ptr<const jit::Launch> launch_for(jit::Backend& backend,
                                              const std::shared_ptr<const jit::Kernel>& kernel,
                                              const jit::Geometry& geometry);

}  // namespace ingot
