// A kernel bound to a geometry on an OpenCL device.
#pragma once

#include "jit/opencl/device.hpp"

namespace ingot::opencl {

/// Builds nothing yet: the source also depends on how the arrays of a run are split.
std::unique_ptr<jit::Launch> make_launch(OpenDevice& device,
                                         std::shared_ptr<const jit::Kernel> kernel,
                                         const jit::Geometry& geometry);

}  // namespace ingot::opencl
