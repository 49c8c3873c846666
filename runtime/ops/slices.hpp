// From a slicing expression to the positions it names.
#pragma once

#include <span>

#include "ingot/index.hpp"
#include "runtime/graph/strided.hpp"

namespace ingot::ops {

graph::Strided resolve(std::span<const Index> indices, const Shape& shape);

}  // namespace ingot::ops
