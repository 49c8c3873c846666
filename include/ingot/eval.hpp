// Asking for results. Reading an array's elements evaluates it too.
#pragma once

#include <initializer_list>
#include <span>

#include "ingot/array.hpp"

namespace ingot {

/// Computes and stores the arrays, in as few passes as they allow. On return the results exist.
INGOT_API void eval(std::span<const Array> arrays);

inline void eval(std::initializer_list<Array> arrays) {
  eval(std::span(arrays.begin(), arrays.size()));
}

/// Computes and stores one array, and returns it.
inline Array eval(const Array& a) {
  eval(std::span(&a, 1));
  return a;
}

}  // namespace ingot
