// Which pending values keep more memory alive than storing them would take.
//
// A value is *dead* once the program has no handle to it: a run that computed each statement at
// once would have freed it. A named pending value *holds* the dead buffers that it reaches without
// passing another name.
#pragma once

#include <vector>

#include "runtime/graph/subgraph.hpp"

namespace ingot::evaluator {

/// What a node takes. Smaller buffers are not worth freeing early, and looking at a node takes as
/// long as copying this much.
inline constexpr dim_t node_bytes = 512;

/// The values to store so that dead buffers take at most twice what their holders would, and
/// `slack` bytes more.
std::vector<graph::Node*> overdue_holders(const graph::Subgraph& nodes, dim_t slack);

/// The same for the buffers that an evaluation of `roots` reads or makes. If it `is_cut`, they
/// include the old states that other pending work reads, whose history would be computed again.
std::vector<graph::Node*> overdue_holders(const graph::Subgraph& nodes,
                                          std::span<graph::Node* const> roots, bool is_cut);

/// The named values that are all that keeps some file open.
std::vector<graph::Node*> holders_of_files(const graph::Subgraph& nodes);

/// Whether an array is large, and larger than the data that it comes from, and so was meant to take
/// no memory.
constexpr bool is_only_generated(dim_t bytes, dim_t input_bytes) {
  return bytes > dim_t{64} << 20 && bytes / 2 > input_bytes;
}

}  // namespace ingot::evaluator
