// The primitive that packs the elements which a mask chooses.
#pragma once

#include "ingot/array.hpp"

namespace ingot::primitives {

/// The `count` elements of `values` where the boolean `keep`, of the same shape, is true.
Array compact(const Array& keep, const Array& values, dim_t count);

}  // namespace ingot::primitives
