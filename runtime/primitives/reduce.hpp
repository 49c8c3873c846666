// Reductions, which fold some axes away.
#pragma once

#include "ingot/array.hpp"
#include "runtime/graph/operation.hpp"

namespace ingot::primitives {

/// Folds the axes whose bits are set in `axes`, which must span some elements, into `shape`.
/// The operands have one shape.
Array reduce(const graph::Reduction& reduction, DType dtype, const Shape& shape, std::uint32_t axes,
             std::span<const Array> operands, std::uint64_t word = 0);

}  // namespace ingot::primitives
