// When reductions run in registers. The planner asks too, before it gives a kernel more to do.
#pragma once

#include "jit/kernel/kernel.hpp"

namespace ingot::cpu {

/// Whether so many lines of this length are worth a routine for that length.
constexpr bool are_short_lines(dim_t lines, dim_t length) {
  return length <= jit::block_lanes && lines >= 1024;
}

/// Whether such a line fits, given each element's inputs and instructions.
constexpr bool fits_in_registers(dim_t length, dim_t inputs, double work) {
  return length * inputs <= 48 && static_cast<double>(length) * work <= 600;
}

}  // namespace ingot::cpu
