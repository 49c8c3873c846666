// Gathers along one axis. The node names that axis in `Recipe::axes`, so the planner can follow the
// other axes through views, and through other gathers, without dividing.
#pragma once

#include "runtime/graph/node.hpp"

namespace ingot::graph {

/// The elements of `base` at the i64 indices `at` along `axis`. The result has the shape of `at`:
/// that of `base` with any axes in place of that one, and with any extent where `base` has 1.
/// Indices out of range are clamped, to be safe.
Array gather_along(const Array& base, const Array& at, dim_t axis);

/// Where such a gather would read if every index were 0.
Strided line_starts(const Shape& base, const Shape& result, dim_t axis);

}  // namespace ingot::graph
