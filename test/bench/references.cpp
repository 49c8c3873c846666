#include "test/bench/references.hpp"

#include <cmath>
#include <numbers>

namespace ingot::bench::reference {
namespace {

using Real = long double;

// Pairwise, so that its own error stays far below a double's.
Real total(dim_t begin, dim_t stop, auto term) {
  if (stop - begin > 256) {
    const dim_t middle = (begin + stop) / 2;
    return total(begin, middle, term) + total(middle, stop, term);
  }
  Real result = 0;
  for (dim_t i = begin; i < stop; ++i) result += term(i);
  return result;
}

Real squared(Real x) { return x * x; }

using Temperatures = std::map<std::pair<int, dim_t>, Real>;

Real temperature(const Grid& start, int steps, dim_t at, Temperatures& known) {
  const dim_t rows = start.shape()[0], columns = start.shape()[1];
  const dim_t row = at / columns, column = at % columns;
  if (steps == 0 || row == 0 || row == rows - 1 || column == 0 || column == columns - 1) {
    return start[at];
  }
  const auto [entry, is_new] = known.try_emplace({steps, at}, 0);
  if (is_new) {
    for (const dim_t neighbour : {at - columns, at + columns, at - 1, at + 1}) {
      entry->second += temperature(start, steps - 1, neighbour, known) / 4;
    }
  }
  return entry->second;
}

// A function's argument is rounded in the job's type, as it is in the workload.
double product(const Job& job, double x, double y) {
  return job.dtype == f32 ? static_cast<float>(x) * static_cast<float>(y) : x * y;
}

}  // namespace

Real sum(const Job& job, dim_t /*position*/) { return cumsum(job, job.size - 1); }

Real triad(const Job& job, dim_t position) {
  return Real{job.in[0][position]} * job.in[1][position] + job.in[2][position];
}

Real distance(const Job& job, dim_t /*position*/) {
  return total(0, job.size, [&](dim_t i) { return squared(job.in[0][i] - job.in[1][i]); });
}

Real variance(const Job& job, dim_t /*position*/) {
  const auto count = static_cast<Real>(job.size);
  const Real mean = sum(job, 0) / count;
  return total(0, job.size, [&](dim_t i) { return squared(job.in[0][i] - mean); }) / count;
}

Real column_sum(const Job& job, dim_t position) {
  return total(0, job.shape[0],
               [&](dim_t row) { return job.in[0][row * job.shape[1] + position]; });
}

Real black_scholes(const Job& job, dim_t position) {
  constexpr Real rate = 0.02L, volatility = 0.3L;
  const Real spot = job.in[0][position], strike = job.in[1][position], years = job.in[2][position];
  const auto normal_cdf = [](Real x) { return std::erfc(-x * 0.70710678L) / 2; };
  const Real spread = volatility * std::sqrt(years);
  const Real d1 = (std::log(spot / strike) + (rate + squared(volatility) / 2) * years) / spread;
  return spot * normal_cdf(d1) - strike * std::exp(-rate * years) * normal_cdf(d1 - spread);
}

Real softmax(const Job& job, dim_t position) {
  const dim_t columns = job.shape[1], row_start = position / columns * columns;
  const auto weight = [&](dim_t i) { return std::exp(Real{job.in[0][i]}); };
  return weight(position) / total(row_start, row_start + columns, weight);
}

Real heat(const Job& job, dim_t position) {
  Temperatures known;
  return temperature(job.in[0], heat_steps, position, known);
}

Real monte_carlo(const Job& job, dim_t /*position*/) {
  return static_cast<Real>(job.size) * std::numbers::pi / 4;
}

// The inputs are multiples of 2^-23, so this is exact.
Real cumsum(const Job& job, dim_t position) {
  double result = 0;
  for (dim_t i = 0; i <= position; ++i) result += job.in[0][i];
  return result;
}

Real erfinv(const Job& job, dim_t position) {
  const Real target = product(job, job.in[0][position] - 1, 1.999);
  Real low = -6, high = 6;
  for (int halving = 0; halving < 100; ++halving) {
    const Real middle = (low + high) / 2;
    (std::erf(middle) <= target ? low : high) = middle;
  }
  return low;
}

Real lgamma(const Job& job, dim_t position) {
  return std::lgamma(Real{product(job, job.in[0][position], 10)});
}

}  // namespace ingot::bench::reference
