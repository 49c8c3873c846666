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
/// The same for a normalised pair, whose `lo` counts only below 1e5 (f32) or 1e12 (f64).
ReducedAngle reduce_angle(Pair angle);
/// The same for the exact product x log(2).
ReducedAngle reduce_times_ln2(Value x);

}  // namespace ingot::math
