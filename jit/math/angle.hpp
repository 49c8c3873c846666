// Reduction of an angle of any size to a quadrant and a remainder.
#pragma once

#include "jit/math/polynomial.hpp"

namespace ingot::math {

/// The angle quadrant * pi / 2 + rest, modulo a whole turn.
struct ReducedAngle {
  /// An integer as wide as the angle, of which only the two lowest bits count.
  Value quadrant;
  /// At most 0.79 in magnitude, and NaN for an infinite angle.
  Pair rest;
};

/// For an angle that is not negative.
ReducedAngle reduce_angle(Value angle);

}  // namespace ingot::math
