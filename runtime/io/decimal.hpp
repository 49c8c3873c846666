// The fewest decimal digits that identify a floating-point value within its type.
#pragma once

#include <string>

#include "ingot/dtype.hpp"

namespace ingot::io {

/// d.ddd times 10 to the power `exponent`. Only zero has a leading or trailing 0.
struct Decimal {
  std::string digits;
  int exponent = 0;
};

/// Of the shortest decimals that round to `magnitude` in `dtype`, the nearest. `magnitude` is a
/// finite value of that type, and not negative.
Decimal shortest_decimal(double magnitude, DType dtype);

}  // namespace ingot::io
