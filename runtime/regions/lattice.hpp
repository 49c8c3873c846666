// A footprint in the coordinates of its array.
#pragma once

#include <functional>

#include "jit/support/small_vector.hpp"
#include "runtime/regions/loads.hpp"

namespace ingot::regions {

/// Evenly spaced coordinates along each axis of an array, and where their elements lie once the
/// footprint is packed.
struct Lattice {
  struct Axis {
    dim_t first = 0;
    dim_t count = 1;
    dim_t step = 1;
    dim_t packed_stride = 0;

    dim_t last() const { return first + (count - 1) * step; }
  };

  SmallVector<Axis, 4> axes;
  dim_t packed_offset = 0;
};

/// Visits lattices that together hold just the footprint, until a visit gives false. Gives whether
/// none did. A strided box is one lattice and a range a few, but a diagonal has one for each
/// element.
bool each_lattice(const Footprint& footprint, const Extents& extents,
                  const std::function<bool(const Lattice&)>& visit);

}  // namespace ingot::regions
