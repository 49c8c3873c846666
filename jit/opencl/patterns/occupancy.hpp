// How many positions a work-item takes together, and how wide its loads are.
#pragma once

#include "jit/opencl/patterns/schedule.hpp"
#include "jit/opencl/source/strip.hpp"

namespace ingot::opencl {

/// The work-items that a GPU runs in step, and whose accesses it joins. Only speed depends on it.
inline constexpr dim_t warp_size = 32;

/// Whether so many work-items keep every compute unit busy. Until then one position each is best.
bool fills_device(const Problem& problem, dim_t items);

/// Whether every compute unit gets several elements for each work-item that it can hold, so that
/// long source pays. Neither is true under a CPU's tuning.
bool is_worth_batching(const Problem& problem);

/// The longest batch up to `most`, a power of two, that suits the problem's size and its body.
dim_t longest_batch(const Problem& problem, dim_t most);

/// The most positions, a power of two, whose inputs and stores fit a work-item's registers and
/// whose bodies are worth writing out.
dim_t longest_strip(const Problem& problem);

/// The widest vectors, of at most `most` positions, that the operands allow along an axis.
dim_t vector_width(const Problem& problem, const jit::Axis& along, dim_t most);

}  // namespace ingot::opencl
