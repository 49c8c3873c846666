// From the indices of a slicing expression to a view.
#pragma once

#include <span>

#include "ingot/index.hpp"
#include "runtime/graph/strided.hpp"

namespace ingot::ops {

/// The positions that they take of an array of this shape. Throws UsageError if they do not fit.
graph::Strided resolve(std::span<const Index> indices, const Shape& shape);

}  // namespace ingot::ops
