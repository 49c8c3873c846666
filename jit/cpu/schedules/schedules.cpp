#include "jit/cpu/schedules/schedules.hpp"

#include "ingot/error.hpp"
#include "jit/cpu/cursor.hpp"

namespace ingot::cpu {

std::unique_ptr<jit::Launch> schedule(const KernelPtr& kernel, const jit::Geometry& geometry) {
  jit::Geometry simple = geometry;
  for (auto* axes : {&simple.kept, &simple.inner}) {
    *axes = collapse(*axes);
    if (axes->empty()) axes->push_back(unit_axis(*kernel));
  }
  switch (kernel->pattern) {
    case jit::Pattern::map: return schedule_map(kernel, simple);
    case jit::Pattern::reduce:
      if (auto unrolled = schedule_unrolled(kernel, simple)) return unrolled;
      return schedule_reduce(kernel, simple);
    case jit::Pattern::scan: return schedule_scan(kernel, simple);
    case jit::Pattern::scatter: return schedule_scatter(kernel, simple);
    case jit::Pattern::bins:
      if (auto exact = schedule_exact(kernel, simple)) return exact;
      return schedule_bins(kernel, simple);
    case jit::Pattern::compact: return schedule_compact(kernel, simple);
  }
  throw Error("internal error: the CPU has no schedule for a kernel's pattern");
}

}  // namespace ingot::cpu
