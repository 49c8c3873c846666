// One element of each workload's result, from plain code in long double.
#pragma once

#include "test/bench/job.hpp"

namespace ingot::bench::reference {

long double sum(const Job& job, dim_t position);
long double triad(const Job& job, dim_t position);
long double distance(const Job& job, dim_t position);
long double variance(const Job& job, dim_t position);
long double column_sum(const Job& job, dim_t position);
long double black_scholes(const Job& job, dim_t position);
long double softmax(const Job& job, dim_t position);
long double heat(const Job& job, dim_t position);
long double monte_carlo(const Job& job, dim_t position);
long double cumsum(const Job& job, dim_t position);
long double erfinv(const Job& job, dim_t position);
long double lgamma(const Job& job, dim_t position);

}  // namespace ingot::bench::reference
