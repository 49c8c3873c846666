#include "test/bench/workloads.hpp"

#include <cmath>

#include "ingot/ingot.hpp"
#include "test/bench/references.hpp"

namespace ingot::bench {
namespace {

Array triad(const Arrays& in, const Job& /*job*/) { return in[0] * in[1] + in[2]; }

Array black_scholes(const Arrays& in, const Job& /*job*/) {
  const Array &spot = in[0], &strike = in[1], &years = in[2];
  const auto normal_cdf = [](const Array& x) { return 0.5 + 0.5 * erf(x * 0.70710678); };
  const auto spread = 0.3 * sqrt(years);
  const auto d1 = (log(spot / strike) + 0.065 * years) / spread;
  return spot * normal_cdf(d1) - strike * exp(-0.02 * years) * normal_cdf(d1 - spread);
}

Array softmax_of_rows(const Arrays& in, const Job& /*job*/) {
  const auto e = exp(in[0] - max(in[0], {.axis = 1, .keepdims = true}));
  return e / sum(e, {.axis = 1, .keepdims = true});
}

Array heat(const Arrays& in, const Job& /*job*/) {
  const Index mid{1, -1}, lo{0, -2}, hi{2, end};
  Array u = in[0];
  for (int step = 0; step < heat_steps; ++step) {
    u(mid, mid) = 0.25 * (u(lo, mid) + u(hi, mid) + u(mid, lo) + u(mid, hi));
  }
  return u;
}

template <random::Engine engine>
Array monte_carlo(const Arrays& /*in*/, const Job& job) {
  random::Generator generator(1, 0, engine);
  const auto x = generator.uniform(job.shape, job.dtype),
             y = generator.uniform(job.shape, job.dtype);
  return count_nonzero(x * x + y * y < 1);
}

std::vector<Workload> make_workloads() {
  using enum Workload::Result;
  using Real = long double;
  const Shape n24{1 << 24}, n26{1 << 26}, n27{1 << 27}, n28{1 << 28};
  return {
      {.name = "sum",
       .shape = n28,
       .result = one,
       .build = [](const Arrays& in, const Job&) { return sum(in[0]); },
       .expected = reference::sum,
       .ulps = 0.5,
       .accumulates = true,
       .passes = 1},
      {.name = "triad",
       .inputs = 3,
       .shape = n26,
       .build = triad,
       .expected = reference::triad,
       .passes = 1},
      {.name = "distance",
       .inputs = 2,
       .shape = n27,
       .result = one,
       .build = [](const Arrays& in, const Job&) { return sum(square(in[0] - in[1])); },
       .expected = reference::distance,
       .accumulates = true,
       .passes = 1},
      {.name = "variance",
       .shape = n28,
       .result = one,
       .build = [](const Arrays& in, const Job&) { return var(in[0]); },
       .expected = reference::variance,
       .ulps = 2,
       .accumulates = true,
       .passes = 1},
      {.name = "column_sum",
       .shape = {32768, 4096},
       .result = columns,
       .build = [](const Arrays& in, const Job&) { return sum(in[0], {.axis = 0}); },
       .expected = reference::column_sum,
       .ulps = 0.5,
       .passes = 1},
      {.name = "black_scholes",
       .inputs = 3,
       .shape = n24,
       .build = black_scholes,
       .expected = reference::black_scholes,
       .ulps = 8,
       // The price is a difference of terms near 1.
       .scale = 1},
      {.name = "softmax",
       .shape = {16384, 4096},
       .build = softmax_of_rows,
       .expected = reference::softmax,
       .ulps = 3},
      {.name = "heat",
       .shape = {4096, 4096},
       .build = heat,
       .expected = reference::heat,
       .ulps = 1.5 * heat_steps,
       .passes = heat_steps},
      {.name = "monte_carlo",
       .inputs = 0,
       .shape = n26,
       .result = one,
       .build = monte_carlo<random::Engine::fast>,
       .expected = reference::monte_carlo,
       .variant = {"default stream", monte_carlo<random::Engine::philox>}},
      {.name = "cumsum",
       .shape = n26,
       .build = [](const Arrays& in, const Job&) { return cumsum(in[0]); },
       .expected = reference::cumsum,
       .accumulates = true},
      {.name = "erfinv",
       .shape = n24,
       .build = [](const Arrays& in, const Job&) { return erfinv((in[0] - 1) * 1.999); },
       .expected = reference::erfinv,
       .ulps = 3},
      {.name = "lgamma",
       .shape = n24,
       .build = [](const Arrays& in, const Job&) { return lgamma(in[0] * 10); },
       .expected = reference::lgamma,
       .ulps = 3},
      {.name = "small", .inputs = 3, .shape = {1024}, .build = triad, .expected = reference::triad},
      {.name = "exp",
       .shape = n24,
       .build = [](const Arrays& in, const Job&) { return exp(in[0]); },
       .expected = [](const Job& job, dim_t i) { return std::exp(Real{job.in[0][i]}); },
       .has_peers = false},
      {.name = "log",
       .shape = n24,
       .build = [](const Arrays& in, const Job&) { return log(in[0]); },
       .expected = [](const Job& job, dim_t i) { return std::log(Real{job.in[0][i]}); },
       .has_peers = false},
      {.name = "sin",
       .shape = n24,
       .build = [](const Arrays& in, const Job&) { return sin(in[0]); },
       .expected = [](const Job& job, dim_t i) { return std::sin(Real{job.in[0][i]}); },
       .has_peers = false},
      {.name = "pow",
       .inputs = 2,
       .shape = n24,
       .build = [](const Arrays& in, const Job&) { return pow(in[0], in[1]); },
       .expected = [](const Job& job,
                      dim_t i) { return std::pow(Real{job.in[0][i]}, job.in[1][i]); },
       .has_peers = false},
  };
}

}  // namespace

const std::vector<Workload>& workloads() {
  static const std::vector<Workload> all = make_workloads();
  return all;
}

}  // namespace ingot::bench
