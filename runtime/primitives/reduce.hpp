// Reductions and contractions, which fold some axes away.
#pragma once

#include "ingot/array.hpp"
#include "runtime/graph/operation.hpp"

namespace ingot::primitives {

/// Folds the axes whose bits are set in `axes`, which must span some elements, into `shape`.
/// The operands have one shape.
Array reduce(const graph::Reduction& reduction, DType dtype, const Shape& shape, std::uint32_t axes,
             std::span<const Array> operands, std::uint64_t word = 0);

/// The same for the products of two operands of one shape and type, in the order of a matrix
/// product. They are broadcast views, as a rule. `dtype` is their type, except that f16, bf16 and
/// f32 may each give any of the three. An error names the operation.
Array contract(std::string_view name, DType dtype, const Shape& shape, std::uint32_t axes,
               const Array& a, const Array& b);

}  // namespace ingot::primitives
