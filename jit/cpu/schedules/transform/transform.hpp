// The schedule of Fourier transforms.
#pragma once

#include "jit/kernel/backend.hpp"

namespace ingot::cpu {

/// The scratch of long lines comes from the backend, whose pool spares them the page faults. It and
/// the kernel must outlive the launch.
std::unique_ptr<jit::Launch> schedule_transform(const jit::Kernel& kernel,
                                                const jit::Geometry& geometry,
                                                jit::Backend& backend);

}  // namespace ingot::cpu
