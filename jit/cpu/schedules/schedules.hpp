// How the CPU walks each pattern of kernel.
#pragma once

#include "jit/kernel/backend.hpp"

namespace ingot::cpu {

using KernelPtr = std::shared_ptr<const jit::Kernel>;

/// Builds no IR for a kernel that it has seen in a like layout, whatever the extents: schedules get
/// their routines through `jit::memoised`. The kernel must outlive the launch.
std::unique_ptr<jit::Launch> schedule(const KernelPtr& kernel, const jit::Geometry& geometry);

// Each of these takes collapsed axes, at least one in each list that its pattern uses.
std::unique_ptr<jit::Launch> schedule_map(const jit::Kernel& kernel, const jit::Geometry& geometry);
std::unique_ptr<jit::Launch> schedule_reduce(const jit::Kernel& kernel,
                                             const jit::Geometry& geometry);
std::unique_ptr<jit::Launch> schedule_scan(const jit::Kernel& kernel,
                                           const jit::Geometry& geometry);
std::unique_ptr<jit::Launch> schedule_scatter(const KernelPtr& kernel,
                                              const jit::Geometry& geometry);
std::unique_ptr<jit::Launch> schedule_bins(const jit::Kernel& kernel,
                                           const jit::Geometry& geometry);
std::unique_ptr<jit::Launch> schedule_compact(const KernelPtr& kernel,
                                              const jit::Geometry& geometry);
std::unique_ptr<jit::Launch> schedule_contract(const jit::Kernel& kernel,
                                               const jit::Geometry& geometry);
std::unique_ptr<jit::Launch> schedule_recur(const jit::Kernel& kernel,
                                            const jit::Geometry& geometry);
std::unique_ptr<jit::Launch> schedule_iterate(const jit::Kernel& kernel,
                                              const jit::Geometry& geometry);
std::unique_ptr<jit::Launch> schedule_sort(const jit::Kernel& kernel,
                                           const jit::Geometry& geometry);
/// Null unless the reduction is short and has many results.
std::unique_ptr<jit::Launch> schedule_unrolled(const jit::Kernel& kernel,
                                               const jit::Geometry& geometry);
/// Null unless the reduction is an extreme of adjacent elements in memory.
std::unique_ptr<jit::Launch> schedule_selection(const jit::Kernel& kernel,
                                                const jit::Geometry& geometry);
/// Null unless the reduction is short and has one result.
std::unique_ptr<jit::Launch> schedule_brief(const jit::Kernel& kernel,
                                            const jit::Geometry& geometry);
/// Null unless the kernel fills one row of long accumulators, and runs of terms share a slot.
std::unique_ptr<jit::Launch> schedule_exact(const KernelPtr& kernel, const jit::Geometry& geometry);

}  // namespace ingot::cpu
