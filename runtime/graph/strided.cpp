#include "runtime/graph/strided.hpp"

#include <algorithm>

#include "runtime/graph/reject.hpp"

namespace ingot::graph {

Strided Strided::whole(const Shape& shape) {
  const Strides strides = row_major_strides(shape);
  return {shape, Shape(std::span(strides.data(), static_cast<std::size_t>(shape.size())))};
}

bool Strided::is_sequential() const {
  dim_t expected = 1;
  for (dim_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return offset == 0;
}

dim_t checked_volume(std::string_view operation, const Shape& shape) {
  // Empty axes count as 1 here, so that the strides of an empty array cannot overflow either.
  dim_t span = 1;
  for (const dim_t extent : shape) {
    if (extent < 0) reject(operation, "expected no negative extent, got shape {}", shape);
    if (__builtin_mul_overflow(span, std::max<dim_t>(extent, 1), &span) || span > max_elements) {
      reject(operation, "shape {} overflows the limit of 2^59 elements", shape);
    }
  }
  return volume(shape);
}

}  // namespace ingot::graph
