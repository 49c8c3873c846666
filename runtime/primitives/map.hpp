// The primitives that write each position's own element: maps, and assignments to a region.
#pragma once

#include "ingot/array.hpp"
#include "runtime/primitives/primitive.hpp"

namespace ingot::primitives {

/// It has no values of its own. The planner uses it to store fused values, and to copy.
const Primitive& map();

/// `base` with the distinct positions of `region` replaced by `value`, which has the region's shape
/// and the base's type. In place if nothing else holds the base, and a base that is `undefined`
/// costs nothing, so a chain of these assembles an array from parts. Such a chain should say so.
Array update(const Array& base, const graph::Strided& region, const Array& value,
             bool assembles = false);

}  // namespace ingot::primitives
