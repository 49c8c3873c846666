// The work of one work-item on one leaf of a result, where tiles gain nothing. In a large batch of
// small matrices it takes a few results of one column, which share their position and a factor.
#pragma once

#include "jit/opencl/patterns/tree.hpp"

namespace ingot::opencl::contract {

/// What keeps one compute unit busy.
inline constexpr dim_t busy_items = 1024;

/// The results of a work-item, which are one band of the tree.
dim_t results_per_item(const Problem& problem);
void write_untiled(SourceWriter& source, const Problem& problem, const Tree& tree);

}  // namespace ingot::opencl::contract
