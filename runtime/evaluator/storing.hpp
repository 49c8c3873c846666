// Whether an operation should store an array that nobody asked for.
#pragma once

#include <initializer_list>

#include "ingot/array.hpp"

namespace ingot::evaluator {

/// Whether such an array takes too much of the device's memory to be stored unasked.
bool too_large_to_store(const Shape& shape, DType dtype, Device device);

/// `a`, for one of several passes. If it is large and was written not to take memory, this is the
/// same expression in new nodes, which no plan will store for being read again.
Array for_one_pass(const Array& a);

/// Evaluates `summaries` of `a`, and with them `a` itself if computing it again would cost more.
void eval_summaries(const Array& a, std::initializer_list<Array> summaries);

}  // namespace ingot::evaluator
