// What the graph alone proves about the integers of a traced array.
#pragma once

#include <functional>
#include <optional>

#include "runtime/ops/arguments.hpp"

namespace ingot::ops {

/// Gives the extremes of an array of integers that is not traced, if they can be had.
using Measure = std::function<std::optional<IntegerLimits>(const Array&)>;

/// Limits that hold for every element, whatever the traced function is called on. Without
/// `measure`, nothing is evaluated.
IntegerLimits proven_bounds(const Array& a, const Measure& measure = {});

/// Lets proofs take it that a placeholder's elements lie within these limits.
void assume_bounds(const Array& placeholder, IntegerLimits limits);

/// The narrowest limits that hold both.
IntegerLimits hull(IntegerLimits a, IntegerLimits b);

}  // namespace ingot::ops
