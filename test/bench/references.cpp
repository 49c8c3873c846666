#include "test/bench/references.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include "test/bench/loops.hpp"

namespace ingot::bench::reference {
namespace {

// The inputs are multiples of 2^-23, so their sums are exact in double.
template <class Term>
double total(dim_t count, Term term) {
  double result = 0;
  for (dim_t i = 0; i < count; ++i) result += term(i);
  return result;
}

double squared(double x) { return x * x; }

using Temperatures = std::map<std::pair<int, dim_t>, double>;

double temperature(const Grid& start, int steps, dim_t at, Temperatures& known) {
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

}  // namespace

double sum(const Grids& in, dim_t /*position*/) { return cumsum(in, in[0].size() - 1); }

double triad(const Grids& in, dim_t position) {
  return in[0][position] * in[1][position] + in[2][position];
}

double distance(const Grids& in, dim_t /*position*/) {
  return total(in[0].size(), [&](dim_t i) { return squared(in[0][i] - in[1][i]); });
}

double variance(const Grids& in, dim_t /*position*/) {
  const auto count = static_cast<double>(in[0].size());
  const double mean = sum(in, 0) / count;
  return total(in[0].size(), [&](dim_t i) { return squared(in[0][i] - mean); }) / count;
}

double column_sum(const Grids& in, dim_t position) {
  const dim_t columns = in[0].shape()[1];
  return total(in[0].shape()[0], [&](dim_t row) { return in[0][row * columns + position]; });
}

double black_scholes(const Grids& in, dim_t position) {
  constexpr double rate = 0.02, volatility = 0.3;
  const double spot = in[0][position], strike = in[1][position], years = in[2][position];
  const auto normal_cdf = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
  const double spread = volatility * std::sqrt(years);
  const double d1 = (std::log(spot / strike) + (rate + squared(volatility) / 2) * years) / spread;
  return spot * normal_cdf(d1) - strike * std::exp(-rate * years) * normal_cdf(d1 - spread);
}

double softmax(const Grids& in, dim_t position) {
  const dim_t columns = in[0].shape()[1], row_start = position / columns * columns;
  return std::exp(in[0][position]) /
         total(columns, [&](dim_t j) { return std::exp(in[0][row_start + j]); });
}

double heat(const Grids& in, dim_t position) {
  Temperatures known;
  return temperature(in[0], heat_steps, position, known);
}

double cumsum(const Grids& in, dim_t position) {
  return std::reduce(in[0].data(), in[0].data() + position + 1, 0.0);
}

double erfinv(const Grids& in, dim_t position) {
  const double target = (in[0].data()[position] - 1) * 1.999F;
  double low = -6, high = 6;
  for (int halving = 0; halving < 80; ++halving) {
    const double middle = (low + high) / 2;
    (std::erf(middle) <= target ? low : high) = middle;
  }
  return low;
}

double lgamma(const Grids& in, dim_t position) {
  return std::lgamma(double{in[0].data()[position] * 10});
}

}  // namespace ingot::bench::reference
