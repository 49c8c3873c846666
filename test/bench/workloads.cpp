#include "test/bench/workloads.hpp"

#include <cmath>
#include <numbers>

#include "ingot/ingot.hpp"
#include "test/bench/references.hpp"

namespace ingot::bench {
namespace {

constexpr double ulp = 0x1p-23;  // at most, as a fraction of an f32
constexpr dim_t monte_carlo_pairs = 1 << 26;

Array triad(const Arrays& in) { return in[0] * in[1] + in[2]; }

Array black_scholes(const Arrays& in) {
  const Array &spot = in[0], &strike = in[1], &years = in[2];
  const auto normal_cdf = [](const Array& x) { return 0.5 + 0.5 * erf(x * 0.70710678); };
  const auto spread = 0.3 * sqrt(years);
  const auto d1 = (log(spot / strike) + 0.065 * years) / spread;
  return spot * normal_cdf(d1) - strike * exp(-0.02 * years) * normal_cdf(d1 - spread);
}

Array softmax_of_rows(const Arrays& in) {
  const auto e = exp(in[0] - max(in[0], {.axis = 1, .keepdims = true}));
  return e / sum(e, {.axis = 1, .keepdims = true});
}

Array heat(const Arrays& in) {
  const Index mid{1, -1}, lo{0, -2}, hi{2, end};
  Array u = in[0];
  for (int step = 0; step < heat_steps; ++step) {
    u(mid, mid) = 0.25 * (u(lo, mid) + u(hi, mid) + u(mid, lo) + u(mid, hi));
  }
  return u;
}

Array monte_carlo(const Arrays& /*in*/) {
  static random::Generator generator(1);
  const auto x = generator.uniform({monte_carlo_pairs}), y = generator.uniform({monte_carlo_pairs});
  return count_nonzero(x * x + y * y < 1);
}

std::vector<Workload> make_workloads() {
  const Shape n24{1 << 24}, n26{1 << 26}, n27{1 << 27}, n28{1 << 28}, small{1024};
  const Shape rows{16384, 4096}, square_grid{4096, 4096};
  const auto beside_sleef = [&](const char* name, std::size_t operands, auto build, auto expected,
                                Loop loop) {
    return Workload{.name = name,
                    .inputs = std::vector(operands, n24),
                    .result = n24,
                    .build = build,
                    .expected = expected,
                    .tolerance = ulp,
                    .loop = loop,
                    .loop_target = 0.8};
  };
  return {
      {.name = "sum",
       .inputs = {n28},
       .build = [](const Arrays& in) { return sum(in[0]); },
       .expected = reference::sum,
       .tolerance = ulp / 2,
       .peer_target = 0.95,
       .loop = sum_loop},
      {.name = "triad",
       .inputs = {n26, n26, n26},
       .result = n26,
       .build = triad,
       .expected = reference::triad,
       .tolerance = ulp,
       .peer_target = 1.5,
       .loop = triad_loop},
      {.name = "distance",
       .inputs = {n27, n27},
       .build = [](const Arrays& in) { return sum(square(in[0] - in[1])); },
       .expected = reference::distance,
       .tolerance = ulp,
       .peer_target = 0.95},
      {.name = "variance",
       .inputs = {n28},
       .build = [](const Arrays& in) { return var(in[0]); },
       .expected = reference::variance,
       .tolerance = 2 * ulp,
       .peer_target = 1.8},
      {.name = "column_sum",
       .inputs = {{32768, 4096}},
       .result = {4096},
       .build = [](const Arrays& in) { return sum(in[0], {.axis = 0}); },
       .expected = reference::column_sum,
       .tolerance = ulp / 2,
       .peer_target = 1.5,
       .loop = column_sum_loop},
      {.name = "black_scholes",
       .inputs = {n24, n24, n24},
       .result = n24,
       .build = black_scholes,
       .expected = reference::black_scholes,
       .tolerance = 8 * ulp,
       .scale = 1,  // the price is a difference of terms near 1
       .peer_target = 2.5},
      {.name = "softmax",
       .inputs = {rows},
       .result = rows,
       .build = softmax_of_rows,
       .expected = reference::softmax,
       .tolerance = 3 * ulp,
       .peer_target = 3},
      {.name = "heat",
       .inputs = {square_grid},
       .result = square_grid,
       .build = heat,
       .expected = reference::heat,
       .tolerance = 1.5 * heat_steps * ulp,
       .peer_target = 1.8,
       .loop = heat_loop},
      {.name = "monte_carlo",
       .build = monte_carlo,
       .expected = [](const Grids&, dim_t) { return monte_carlo_pairs * std::numbers::pi / 4; },
       .tolerance = 3.2e-4,  // five standard deviations
       .peer_target = 3},
      {.name = "cumsum",
       .inputs = {n26},
       .result = n26,
       .build = [](const Arrays& in) { return cumsum(in[0]); },
       .expected = reference::cumsum,
       .tolerance = ulp,
       .peer_target = 6},
      {.name = "erfinv",
       .inputs = {n24},
       .result = n24,
       .build = [](const Arrays& in) { return erfinv((in[0] - 1) * 1.999); },
       .expected = reference::erfinv,
       .tolerance = 3 * ulp,
       .peer_target = 2.5},
      {.name = "lgamma",
       .inputs = {n24},
       .result = n24,
       .build = [](const Arrays& in) { return lgamma(in[0] * 10); },
       .expected = reference::lgamma,
       .tolerance = 3 * ulp,
       .peer_target = 2.5},
      {.name = "small",
       .inputs = {small, small, small},
       .result = small,
       .build = triad,
       .expected = reference::triad,
       .tolerance = ulp,
       .peer_target = 1.5,
       .calls = 5000},
      beside_sleef(
          "exp", 1, [](const Arrays& in) { return exp(in[0]); },
          [](const Grids& in, dim_t i) { return std::exp(in[0][i]); }, sleef_exp),
      beside_sleef(
          "log", 1, [](const Arrays& in) { return log(in[0]); },
          [](const Grids& in, dim_t i) { return std::log(in[0][i]); }, sleef_log),
      beside_sleef(
          "sin", 1, [](const Arrays& in) { return sin(in[0]); },
          [](const Grids& in, dim_t i) { return std::sin(in[0][i]); }, sleef_sin),
      beside_sleef(
          "pow", 2, [](const Arrays& in) { return pow(in[0], in[1]); },
          [](const Grids& in, dim_t i) { return std::pow(in[0][i], in[1][i]); }, sleef_pow),
  };
}

}  // namespace

const std::vector<Workload>& workloads() {
  static const std::vector<Workload> all = make_workloads();
  return all;
}

}  // namespace ingot::bench
