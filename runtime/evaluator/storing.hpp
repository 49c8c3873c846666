// Whether an operation should store an array that nobody asked for.
#pragma once

#include <initializer_list>
#include <span>

#include "ingot/array.hpp"

namespace ingot::evaluator {

/// Whether such an array takes too much of the device's memory to be stored unasked.
bool too_large_to_store(const Shape& shape, DType dtype, Device device);

/// Whether such an array should gather from its parts rather than have them written into it. Parts
/// of files never should: those are written a tile at a time.
bool too_large_to_assemble(const Shape& shape, DType dtype, std::span<const Array> parts);

/// Evaluates `summaries` of `a`, and with them `a` itself if computing it again would cost more.
void eval_summaries(const Array& a, std::initializer_list<Array> summaries);

}  // namespace ingot::evaluator
