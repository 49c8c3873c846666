#include "jit/cpu/schedules/schedules.hpp"

#include "ingot/error.hpp"
#include "jit/cpu/cursor.hpp"

namespace ingot::cpu {

std::unique_ptr<jit::Launch> schedule(const KernelPtr& kernel, const jit::Geometry& geometry) {
  const auto simplified = [&](const jit::Axes& axes) {
    jit::Axes fewest = collapse(axes);
    if (fewest.empty()) fewest.push_back(unit_axis(*kernel));
    return fewest;
  };
  const jit::Geometry simple{simplified(geometry.kept), simplified(geometry.inner),
                             geometry.output_begin, geometry.output_end, geometry.pieces};
  switch (kernel->pattern) {
    case jit::Pattern::map: return schedule_map(*kernel, simple);
    case jit::Pattern::reduce:
      if (auto brief = schedule_brief(*kernel, simple)) return brief;
      if (auto unrolled = schedule_unrolled(*kernel, simple)) return unrolled;
      return schedule_reduce(*kernel, simple);
    case jit::Pattern::scan: return schedule_scan(*kernel, simple);
    case jit::Pattern::scatter: return schedule_scatter(kernel, simple);
    case jit::Pattern::bins:
      if (auto exact = schedule_exact(kernel, simple)) return exact;
      return schedule_bins(*kernel, simple);
    case jit::Pattern::compact: return schedule_compact(kernel, simple);
  }
  throw Error("internal error: the CPU has no schedule for a kernel's pattern");
}

}  // namespace ingot::cpu
