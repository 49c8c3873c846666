// Turns a group into a step, by pushing views down to the leaves of its fused expression.
#pragma once

#include "runtime/plan/schedule.hpp"

namespace ingot::plan {

/// The step writes new buffers, and for an assignment only the assigned elements.
Step lower(const std::vector<Entry>& entries, const Fusion& fusion, std::size_t group);

/// The same with just the group's own kept axes, so that any box of its outputs is one of its pass.
Step lower_by_axis(const std::vector<Entry>& entries, const Fusion& fusion, std::size_t group);

/// Copies elements between two buffers; both walks are over `extents`.
Pass copy_pass(DType dtype, const Extents& extents, std::size_t from, const Affine& reading,
               std::size_t to, const Affine& writing);

/// The same, with an axis for each extent.
Pass copy_pass_by_axis(DType dtype, const Extents& extents, std::size_t from, const Affine& reading,
                       std::size_t to, const Affine& writing);

}  // namespace ingot::plan
