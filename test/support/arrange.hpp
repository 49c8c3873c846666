// For testing functions that move elements about.
#pragma once

#include <functional>

#include "test/support/host.hpp"
#include "test/support/process.hpp"

namespace ingot::test {

/// The bits at these coordinates.
inline Bits element(const Host& a, const Shape& at) {
  dim_t position = 0;
  for (dim_t axis = 0; axis < at.size(); ++axis) position = position * a.shape[axis] + at[axis];
  return a[position];
}

/// The array whose element at each set of coordinates is `rule` of them.
inline Host tabulate(DType dtype, const Shape& shape, const std::function<Bits(Shape)>& rule) {
  Host result{dtype, shape, {}};
  for (dim_t position = 0; position < count_of(shape); ++position) {
    Shape at = shape;
    dim_t rest = position;
    for (dim_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) at[axis] = rest % shape[axis];
    result.bits.push_back(rule(at));
  }
  return result;
}

/// While the result lives, and if `active`, any array that is built is too large to store.
inline ScopedMemoryLimit unstorable_if(bool active) {
  return ScopedMemoryLimit(active ? 1 : memory_limit());
}

}  // namespace ingot::test
