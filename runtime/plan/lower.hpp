// Turns a group's trace and its numbers into a step.
#pragma once

#include "runtime/plan/trace.hpp"

namespace ingot::plan {

/// The step writes new buffers, and for an assignment only the assigned elements.
Step lower(const Function& function, const Fusion& fusion, std::size_t group, const Trace& trace,
           const Addressing& addressing);

/// The same with a dispatch for each box, or for several that differ only in where they lie.
Step lower(const Function& function, const Fusion& fusion, std::size_t group, const Traced& traced);

/// The same with just the domain's own kept axes, so that any box of its outputs is one of its
/// dispatches. It has none if it cannot read its assemblies so.
Step lower_by_axis(const Function& function, const Fusion& fusion, std::size_t group);

/// Copies elements between two buffers, with an axis for each of the extents that both walks have.
Dispatch copy_by_axis(DType dtype, const Extents& extents, std::size_t from, const Affine& reading,
                      std::size_t to, const Affine& writing);

/// With as few kept axes as possible.
Dispatch collapsed(Dispatch dispatch);

}  // namespace ingot::plan
