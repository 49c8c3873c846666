// An array's elements as a stream, for arrays that may not fit in memory.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "ingot/array.hpp"

namespace ingot::io {

/// Gives `take` the bytes of `a` in row-major order, a piece of bounded size at a time.
void for_each_piece(const Array& a, const std::function<void(std::span<const std::byte>)>& take);

}  // namespace ingot::io
