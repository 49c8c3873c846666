// What the body of a `bins` kernel can add to a slot, whatever its inputs hold.
#pragma once

#include <optional>

#include "jit/kernel/kernel.hpp"

namespace ingot::opencl::bins {

/// Holds 0, and lies within what 16 bits of either sign can hold.
struct Bounds {
  dim_t least = 0;
  dim_t greatest = 0;
};

/// For an integer value of the body that is seen to be small, as a count or a narrow input is.
std::optional<Bounds> small_bounds(const jit::Kernel& kernel, ir::Id value);

}  // namespace ingot::opencl::bins
