// How a step that runs in windows comes back to what it has read.
#pragma once

#include "runtime/plan/schedule.hpp"

namespace ingot::plan {

/// How far an input is from the position that its pass writes, if it is always as far, and near.
std::optional<dim_t> near_offset(const Pass& pass, std::size_t input,
                                 const std::vector<Entry>& entries);

/// Widens the buffer's halo to hold `offsets`, or adds it.
void widen(std::vector<Halo>& halos, std::size_t buffer, Range offsets);

/// How many times a walk in row-major order passes over an input, which it does again for each
/// position of an outer axis that the input is broadcast along.
dim_t sweeps_over(const Pass& pass, std::size_t input);

}  // namespace ingot::plan
