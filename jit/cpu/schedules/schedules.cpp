#include "jit/cpu/schedules/schedules.hpp"

#include <algorithm>
#include <limits>

#include "ingot/error.hpp"
#include "jit/cpu/cursor.hpp"

namespace ingot::cpu {
namespace {

// The axes in the order in which their elements lie in memory. Those that repeat them come first.
jit::Axes in_memory_order(const jit::Kernel& kernel, jit::Axes axes) {
  const auto distance = [&](const jit::Axis& axis) {
    const dim_t sum = distance_along(kernel, axis);
    return sum == 0 ? std::numeric_limits<dim_t>::max() : sum;
  };
  if (!std::ranges::is_sorted(axes, std::greater{}, distance)) {
    std::ranges::stable_sort(axes, std::greater{}, distance);
  }
  return axes;
}

}  // namespace

std::unique_ptr<jit::Launch> schedule(const KernelPtr& kernel, const jit::Geometry& geometry) {
  const auto simplified = [&](const jit::Axes& axes) {
    jit::Axes fewest = collapse(axes);
    if (fewest.empty()) fewest.push_back(unit_axis(*kernel));
    return fewest;
  };
  const bool reorders = kernel->reducer.takes_any_order && geometry.inner.size() > 1;
  const jit::Geometry simple{
      simplified(geometry.kept),
      reorders ? simplified(in_memory_order(*kernel, geometry.inner)) : simplified(geometry.inner),
      geometry.output_begin, geometry.output_end, geometry.pieces};
  switch (kernel->pattern) {
    case jit::Pattern::map: return schedule_map(*kernel, simple);
    case jit::Pattern::reduce:
      if (auto selection = schedule_selection(*kernel, simple)) return selection;
      if (auto brief = schedule_brief(*kernel, simple)) return brief;
      if (auto unrolled = schedule_unrolled(*kernel, simple)) return unrolled;
      return schedule_reduce(*kernel, simple);
    case jit::Pattern::scan: return schedule_scan(*kernel, simple);
    case jit::Pattern::scatter: return schedule_scatter(kernel, simple);
    case jit::Pattern::bins:
      if (auto exact = schedule_exact(kernel, simple)) return exact;
      return schedule_bins(*kernel, simple);
    case jit::Pattern::compact: return schedule_compact(kernel, simple);
    case jit::Pattern::contract: return schedule_contract(*kernel, simple);
    case jit::Pattern::recur: return schedule_recur(*kernel, simple);
    case jit::Pattern::iterate: return schedule_iterate(*kernel, simple);
    case jit::Pattern::sort: return schedule_sort(*kernel, simple);
    case jit::Pattern::transform:  // needs a backend: see transform/transform.hpp
    case jit::Pattern::rows:
    case jit::Pattern::host: break;
  }
  throw Error("internal error: the CPU has no schedule for a kernel's pattern");
}

}  // namespace ingot::cpu
