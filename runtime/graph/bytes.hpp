// The bound on an array's bytes, which only 16-byte elements reach before that on their number.
#pragma once

#include <string_view>

#include "ingot/dtype.hpp"
#include "ingot/shape.hpp"

namespace ingot::graph {

/// `checked_volume` times an element's size. Throws UsageError if that is over 2^62.
dim_t checked_bytes(std::string_view operation, const Shape& shape, DType dtype);

}  // namespace ingot::graph
