// Binary search for operations that know most of the answers.
#pragma once

#include "ingot/array.hpp"

namespace ingot::ops {

/// `known`, or where that is negative, how many entries of `sorted` are not above the value. All
/// are i64, and `sorted` is stored. Only vectors with an unknown lane are searched.
Array search_unless_known(const Array& sorted, const Array& values, const Array& known);

}  // namespace ingot::ops
