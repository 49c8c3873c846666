// Finds the one element that decides an extreme, among adjacent elements in memory. Unlike a
// routine, this code can merge a vector's lanes in registers, and stop in the middle of a line.
#pragma once

#include <cstddef>

#include "jit/kernel/reducer.hpp"

namespace ingot::cpu {

struct Finding {
  /// Meaningless unless the selection needs it.
  dim_t position;
  /// Whether no element that follows the line could take its place.
  bool is_final;
};

/// Copies the first extreme of `length` elements, at least one, to `element`.
using Finder = Finding (*)(const std::byte* line, dim_t length, std::byte* element);

/// For elements in memory that are the selection's numbers or, if it is of booleans, are true
/// unless they equal zero. Null if there is none for this processor.
Finder finder_for(const jit::Selection& selection, ir::Storage storage);

}  // namespace ingot::cpu
