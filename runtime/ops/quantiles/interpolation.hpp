// The value between two order statistics.
#pragma once

#include "ingot/array.hpp"

namespace ingot::quantiles {

/// The number of the fraction's type that lies so far, in [0, 1), from `low` to `high`. It never
/// overflows, never falls as the fraction grows, and at one half is their mean rounded once.
Array interpolated(const Array& low, const Array& high, const Array& fraction);

}  // namespace ingot::quantiles
