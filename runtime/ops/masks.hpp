// The option `.where`, and the values that can stand in for what it leaves out.
#pragma once

#include <optional>
#include <string_view>

#include "ingot/array.hpp"

namespace ingot::ops {

/// Whether each element of `a` counts. Without a mask, all do.
Array chosen(std::string_view operation, const Array& a, const std::optional<Array>& mask);

/// `a` with `filler`, converted to its type, for each element that does not count.
Array filled(std::string_view operation, const Array& a, const std::optional<Array>& mask,
             Scalar filler);

/// The ends of a type's range, which are infinite for a floating one.
Scalar least_of(DType dtype);
Scalar greatest_of(DType dtype);

}  // namespace ingot::ops
