// Asking for results. Reading an array's elements evaluates it too.
#pragma once

#include <initializer_list>
#include <span>

#include "ingot/array.hpp"
#include "ingot/run.hpp"

namespace ingot {

/// Computes and stores the arrays, in as few passes as they allow. On return the results exist.
/// Throws ResourceError before it starts if they cannot fit in memory.
INGOT_API void eval(std::span<const Array> arrays, const RunOptions& run = {});

/// The same for arrays in braces, as in `eval({a, b})`.
inline void eval(std::initializer_list<Array> arrays, const RunOptions& run = {}) {
  eval(std::span(arrays.begin(), arrays.size()), run);
}

/// Computes and stores one array, and returns it.
inline Array eval(const Array& a, const RunOptions& run = {}) {
  eval(std::span(&a, 1), run);
  return a;
}

}  // namespace ingot
