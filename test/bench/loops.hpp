// The yardsticks: threaded vector loops, uncompensated, into memory that is already there.
#pragma once

#include "test/bench/grid.hpp"

namespace ingot::bench {

inline constexpr int heat_steps = 10;

/// Each writes its result to `out[0]`, and may use `out[1]`, of the same shape, as scratch space.
/// They have no tails, and so suit only the workloads' shapes.
using Loop = void (*)(const Grids& in, Grids& out);

void sum_loop(const Grids& in, Grids& out);
void triad_loop(const Grids& in, Grids& out);
void column_sum_loop(const Grids& in, Grids& out);
void heat_loop(const Grids& in, Grids& out);

/// SLEEF's 1-ulp AVX2 functions, or null on a processor without AVX2.
extern const Loop sleef_exp, sleef_log, sleef_sin, sleef_pow;

}  // namespace ingot::bench
