// What an exact sum costs beside a compensated one, as the range of the data grows.
#include <fmt/core.h>

#include <stdexcept>

#include "ingot/ingot.hpp"
#include "test/bench/turns.hpp"

namespace ingot::bench {
namespace {

// Normal draws times powers of two from 2^-reach to 2^reach. The second half cancels the first,
// whose first element is left out, so the sum is known.
Figures time_sums(DType dtype, dim_t count, int reach) {
  random::Generator generator(1);
  const Shape half{count / 2};
  const Array terms = eval(generator.normal(half, dtype) *
                           exp2((generator.uniform(half, dtype) - 0.5) * (2 * reach)));
  const Array x = eval(concat({terms({1, end}), -terms}));
  const auto expected = -terms(0).item<double>();
  const auto exact = [&] {
    const auto got = exact_sum(x).item<double>();
    if (got != expected) throw std::runtime_error(fmt::format("got {}, not {}", got, expected));
  };
  const auto compensated = [&] { eval(sum(x)); };
  for (int round = 0; round < 3; ++round) {
    seconds_of(exact);
    seconds_of(compensated);
    wait_for_compiler();
  }
  return take_turns({contender("exact", exact), contender("sum", compensated)});
}

}  // namespace

void add_exact_sums() {
  for (const DType dtype : {f32, f64}) {
    const int widest = dtype == f32 ? 120 : 1000;
    for (const int reach : {0, 20, widest}) {
      add_figures(fmt::format("exact_sum/{}_within_2^{}", name_of(dtype), reach),
                  [=] { return time_sums(dtype, dim_t{1} << 26, reach); });
    }
  }
}

}  // namespace ingot::bench
