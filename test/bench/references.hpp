// One element of each workload's result, from plain code in double.
#pragma once

#include "test/bench/grid.hpp"

namespace ingot::bench::reference {

double sum(const Grids& in, dim_t position);
double triad(const Grids& in, dim_t position);
double distance(const Grids& in, dim_t position);
double variance(const Grids& in, dim_t position);
double column_sum(const Grids& in, dim_t position);
double black_scholes(const Grids& in, dim_t position);
double softmax(const Grids& in, dim_t position);
double heat(const Grids& in, dim_t position);
double cumsum(const Grids& in, dim_t position);
double erfinv(const Grids& in, dim_t position);
double lgamma(const Grids& in, dim_t position);

}  // namespace ingot::bench::reference
