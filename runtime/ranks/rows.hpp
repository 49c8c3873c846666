// Arrays whose rows are divided among the ranks of a team.
#pragma once

#include "ingot/array.hpp"
#include "ingot/run.hpp"
#include "runtime/ranks/team.hpp"

namespace ingot::ranks {

struct Divided {
  Array whole;
  /// This rank's rows, on the CPU, and the number of the first.
  Array own;
  dim_t first_row = 0;
};

/// Each rank's rows, one after another.
INGOT_API Array join(Team& team, const Array& own);

/// Each rank computes and keeps some rows of `a`.
INGOT_API Divided divide(Team& team, const Array& a, const RunOptions& run);

}  // namespace ingot::ranks
