// Pairs of reals, such as complex numbers, are split before an executor sees them.
#pragma once

#include "jit/ir/program.hpp"

namespace ingot::ir {

/// The same routine with one instruction for each part of a pair. It is not yet tidy, and its rates
/// are not set.
Program split_pairs(const Program& routine);

/// Whether the next instruction is the same kind of load or store, one element on in every lane.
bool is_first_of_pair(const Program& routine, Id access);

/// Two loads or two stores in a row, with stride 2 and offsets one apart, cover a run of memory
/// together. Whole vectors and shuffles can then move both.
enum class Half : std::uint8_t { neither, first, second };

Half half_of(const Program& routine, Id access);

/// Whether the lanes of a load or store are adjacent, alone or with the access that follows it.
bool covers_run(const Program& routine, Id access);

}  // namespace ingot::ir
