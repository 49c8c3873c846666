// How the hand-written loops use the cores.
#pragma once

#include <functional>

#include "ingot/dtype.hpp"

namespace ingot::bench {

using Stretch = std::function<void(dim_t part, dim_t begin, dim_t stop)>;

/// Gives each of `parts` threads one stretch of [0, count), cut at multiples of `unit`.
void split(dim_t parts, dim_t count, dim_t unit, const Stretch& body);

}  // namespace ingot::bench
