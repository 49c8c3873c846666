// A transform together with the map that reads it.
#pragma once

#include "jit/kernel/kernel.hpp"

namespace ingot::jit::fourier {

/// The `Transform::finish` that has no epilogue, for parts of this type.
ir::Program plain_finish(Transform::Kind kind, ir::Type type);

/// The number of the first input that only `Transform::finish` reads.
std::size_t first_epilogue_input(const Kernel& transform);

}  // namespace ingot::jit::fourier
