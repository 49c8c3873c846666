// The workloads written with xtensor, vectorised by xsimd. It has no erfinv.
#define XTENSOR_USE_XSIMD
#include <xtensor/xadapt.hpp>
#include <xtensor/xmath.hpp>
#include <xtensor/xnoalias.hpp>
#include <xtensor/xrandom.hpp>
#include <xtensor/xtensor.hpp>
#include <xtensor/xview.hpp>

#include "jit/support/integers.hpp"
#include "test/bench/job.hpp"

namespace ingot::bench {
namespace {

constexpr auto at_once = xt::evaluation_strategy::immediate;  // far faster than a lazy reducer

template <class T>
struct WithXtensor {
  static auto flat(T* data, dim_t size) {
    return xt::adapt(+data, as_size(size), xt::no_ownership(), std::array{as_size(size)});
  }
  static auto flat(const Grid& grid) { return flat(grid.data<T>(), grid.size()); }
  static auto table(const Grid& grid) {
    return xt::adapt(grid.data<T>(), as_size(grid.size()), xt::no_ownership(),
                     std::array{as_size(grid.shape()[0]), as_size(grid.shape()[1])});
  }
  static void assign(const Grid& to, const auto& expression) {
    auto result = flat(to);
    xt::noalias(result) = expression;
  }

  static void sum(Job& job) { *job.out[0].data<T>() = xt::sum(flat(job.in[0]), at_once)(); }

  static void triad(Job& job) {
    assign(job.out[0], flat(job.in[0]) * flat(job.in[1]) + flat(job.in[2]));
  }

  static void distance(Job& job) {
    *job.out[0].data<T>() = xt::sum(xt::square(flat(job.in[0]) - flat(job.in[1])))();
  }

  static void variance(Job& job) {
    const auto x = flat(job.in[0]);
    const auto count = static_cast<T>(job.size);
    const T mean = xt::sum(x, at_once)() / count;
    *job.out[0].data<T>() = xt::sum(xt::square(x - mean))() / count;
  }

  static void column_sum(Job& job) {
    assign(job.out[0], xt::sum(table(job.in[0]), std::array<std::size_t, 1>{0}, at_once));
  }

  static void black_scholes(Job& job) {
    const auto spot = flat(job.in[0]), strike = flat(job.in[1]), years = flat(job.in[2]);
    const auto d1 = flat(job.out[1]);
    const auto spread = T(0.3) * xt::sqrt(years);
    assign(job.out[1], (xt::log(spot / strike) + T(0.065) * years) / spread);
    assign(job.out[0], spot * (T(0.5) + T(0.5) * xt::erf(d1 * T(0.70710678))) -
                           strike * xt::exp(T(-0.02) * years) *
                               (T(0.5) + T(0.5) * xt::erf((d1 - spread) * T(0.70710678))));
  }

  // Row by row, since a broadcast along rows is not vectorised.
  static void softmax(Job& job) {
    const dim_t columns = job.shape[1];
    for (dim_t start = 0; start < job.size; start += columns) {
      const auto x = flat(job.in[0].data<T>() + start, columns);
      auto y = flat(job.out[0].data<T>() + start, columns);
      xt::noalias(y) = xt::exp(x - xt::amax(x, at_once)());
      xt::noalias(y) = y / xt::sum(y, at_once)();
    }
  }

  static void heat(Job& job) {
    const dim_t rows = job.shape[0] - 2, columns = job.shape[1] - 2;
    const auto window = [&](auto& u, dim_t row, dim_t column) {
      return xt::view(u, xt::range(row, row + rows), xt::range(column, column + columns));
    };
    for (const Grid& grid : job.out) assign(grid, flat(job.in[0]));
    for (int steps_left = heat_steps - 1; steps_left >= 0; --steps_left) {
      auto u = table(job.out[as_size(1 - steps_left % 2)]);
      auto next = table(job.out[as_size(steps_left % 2)]);
      xt::noalias(window(next, 1, 1)) =
          T(0.25) * (window(u, 0, 1) + window(u, 2, 1) + window(u, 1, 0) + window(u, 1, 2));
    }
  }

  static void monte_carlo(Job& job) {
    const auto draw = [&] { return xt::random::rand<T>(std::array{as_size(job.size)}); };
    *job.out[0].data<T>() =
        static_cast<T>(xt::sum<dim_t>(xt::square(draw()) + xt::square(draw()) < 1)());
  }

  static void cumsum(Job& job) { assign(job.out[0], xt::cumsum(flat(job.in[0]))); }

  static void lgamma(Job& job) { assign(job.out[0], xt::lgamma(flat(job.in[0]) * T(10))); }

  static Loops all() { return loops_of<WithXtensor>({{"lgamma", lgamma}}); }
};

}  // namespace

Loops xtensor_loops(DType dtype) {
  return dtype == f32 ? WithXtensor<float>::all() : WithXtensor<double>::all();
}

}  // namespace ingot::bench
