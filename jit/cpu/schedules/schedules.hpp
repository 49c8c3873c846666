// How the CPU walks each pattern of kernel.
#pragma once

#include "jit/kernel/backend.hpp"

namespace ingot::cpu {

using KernelPtr = std::shared_ptr<const jit::Kernel>;

std::unique_ptr<jit::Launch> schedule(const KernelPtr& kernel, const jit::Geometry& geometry);

// Each of these takes collapsed axes, at least one in each list that its pattern uses.
std::unique_ptr<jit::Launch> schedule_map(const KernelPtr& kernel, const jit::Geometry& geometry);
std::unique_ptr<jit::Launch> schedule_reduce(const KernelPtr& kernel,
                                             const jit::Geometry& geometry);
std::unique_ptr<jit::Launch> schedule_scan(const KernelPtr& kernel, const jit::Geometry& geometry);
std::unique_ptr<jit::Launch> schedule_scatter(const KernelPtr& kernel,
                                              const jit::Geometry& geometry);
std::unique_ptr<jit::Launch> schedule_bins(const KernelPtr& kernel, const jit::Geometry& geometry);
std::unique_ptr<jit::Launch> schedule_compact(const KernelPtr& kernel,
                                              const jit::Geometry& geometry);
/// Null unless the reduction is short and has many results.
std::unique_ptr<jit::Launch> schedule_unrolled(const KernelPtr& kernel,
                                               const jit::Geometry& geometry);
/// Null unless the kernel has exact terms, and runs of them share an accumulator.
std::unique_ptr<jit::Launch> schedule_exact(const KernelPtr& kernel, const jit::Geometry& geometry);

}  // namespace ingot::cpu
