// Joins the steps of a stage into one kernel, in which a device keeps each row on chip.
#pragma once

#include "runtime/plan/executable.hpp"

namespace ingot::plan {

/// Nothing unless the steps are maps and at least one reduction over the same rows, which are short
/// enough, and each reads what the others make only at its own position. Outputs that reside in row
/// tiles are not written.
std::optional<Dispatch> join_rows(std::span<const Step> steps);

}  // namespace ingot::plan
