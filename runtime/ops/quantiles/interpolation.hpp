// The value between two order statistics.
#pragma once

#include "ingot/array.hpp"

namespace ingot::quantiles {

/// The f64 that lies `fraction`, in [0, 1), of the way from `low` to `high`. It never overflows,
/// never falls as the fraction grows, and at one half is their mean rounded once.
Array interpolated(const Array& low, const Array& high, const Array& fraction);

}  // namespace ingot::quantiles
