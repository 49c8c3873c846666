// Integers that are ordered as the elements are, with -0 below +0. Equal keys stand for equal bits,
// so every way of selecting gives the same result.
#pragma once

#include <optional>

#include "ingot/array.hpp"

namespace ingot::quantiles {

/// As wide as the element's type, and signed from 32 bits on, as the IR's comparisons are.
DType key_type(DType element);
dim_t least_key(DType key);

/// NaNs, and elements outside the boolean `mask` of the same shape, get the greatest key.
Array keys_of(const Array& values, const std::optional<Array>& mask = {});

/// The elements that the keys stand for.
Array elements_of(const Array& keys, DType element);

}  // namespace ingot::quantiles
