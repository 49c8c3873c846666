// The workloads written with Eigen's arrays.
#include <Eigen/Core>
#include <numbers>
#include <numeric>
#include <unsupported/Eigen/SpecialFunctions>

#include "test/bench/job.hpp"

namespace ingot::bench {
namespace {

template <class T>
struct WithEigen {
  using Flat = Eigen::Array<T, Eigen::Dynamic, 1>;
  using Table = Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  static auto flat(const Grid& grid) {
    return Eigen::Map<Flat, Eigen::AlignedMax>(grid.data<T>(), grid.size());
  }
  static auto table(const Grid& grid) {
    return Eigen::Map<Table, Eigen::AlignedMax>(grid.data<T>(), grid.shape()[0], grid.shape()[1]);
  }

  static void sum(Job& job) { flat(job.out[0])[0] = flat(job.in[0]).sum(); }

  static void triad(Job& job) {
    flat(job.out[0]) = flat(job.in[0]) * flat(job.in[1]) + flat(job.in[2]);
  }

  static void distance(Job& job) {
    flat(job.out[0])[0] = (flat(job.in[0]) - flat(job.in[1])).square().sum();
  }

  static void variance(Job& job) {
    const auto x = flat(job.in[0]);
    flat(job.out[0])[0] = (x - x.mean()).square().mean();
  }

  // Row by row, which for long rows is several times as fast as `colwise().sum()`.
  static void column_sum(Job& job) {
    auto sums = flat(job.out[0]);
    const auto x = table(job.in[0]);
    sums.setZero();
    for (dim_t row = 0; row < x.rows(); ++row) sums += x.row(row).transpose();
  }

  // In blocks, so that the shared terms are computed once and stay in cache.
  static void black_scholes(Job& job) {
    constexpr int block = 256;
    using Block = Eigen::Array<T, block, 1>;
    const auto normal_cdf = [](const auto& x) {
      return T(0.5) + T(0.5) * (x * T(0.70710678)).erf();
    };
    for (dim_t i = 0; i < job.size; i += block) {
      const auto part = [&](const Grid& grid) { return Eigen::Map<Block>(grid.data<T>() + i); };
      const auto spot = part(job.in[0]), strike = part(job.in[1]), years = part(job.in[2]);
      const Block spread = T(0.3) * years.sqrt();
      const Block d1 = ((spot / strike).log() + T(0.065) * years) / spread, d2 = d1 - spread;
      part(job.out[0]) = spot * normal_cdf(d1) - strike * (T(-0.02) * years).exp() * normal_cdf(d2);
    }
  }

  static void softmax(Job& job) {
    const auto x = table(job.in[0]);
    auto y = table(job.out[0]);
    for (dim_t row = 0; row < x.rows(); ++row) {
      y.row(row) = (x.row(row) - x.row(row).maxCoeff()).exp();
      y.row(row) /= y.row(row).sum();
    }
  }

  static void heat(Job& job) {
    const dim_t rows = job.shape[0] - 2, columns = job.shape[1] - 2;
    const Grid* from = job.in.data();
    for (int steps_left = heat_steps - 1; steps_left >= 0; --steps_left) {
      const Grid* to = job.out.data() + steps_left % 2;
      const auto u = table(*from);
      auto next = table(*to);
      const auto at = [&](dim_t row, dim_t column) { return u.block(row, column, rows, columns); };
      next.block(1, 1, rows, columns) = T(0.25) * (at(0, 1) + at(2, 1) + at(1, 0) + at(1, 2));
      if (steps_left >= heat_steps - 2) {
        for (const dim_t row : {dim_t{0}, rows + 1}) next.row(row) = u.row(row);
        for (const dim_t column : {dim_t{0}, columns + 1}) next.col(column) = u.col(column);
      }
      from = to;
    }
  }

  // Eigen draws from [-1, 1], where the circle covers the same share.
  static void monte_carlo(Job& job) {
    flat(job.out[0])[0] = static_cast<T>(
        (Flat::Random(job.size).square() + Flat::Random(job.size).square() < 1).count());
  }

  // Eigen's arrays have no scan, and leave it to the standard library.
  static void cumsum(Job& job) {
    const T* x = job.in[0].data<T>();
    std::partial_sum(x, x + job.size, job.out[0].data<T>());
  }

  static void erfinv(Job& job) {
    flat(job.out[0]) =
        (((flat(job.in[0]) - 1) * T(1.999) + 1) / 2).ndtri() / std::numbers::sqrt2_v<T>;
  }

  static void lgamma(Job& job) { flat(job.out[0]) = (flat(job.in[0]) * 10).lgamma(); }

  static Loops all() { return loops_of<WithEigen>({{"erfinv", erfinv}, {"lgamma", lgamma}}); }
};

}  // namespace

Loops eigen_loops(DType dtype) {
  return dtype == f32 ? WithEigen<float>::all() : WithEigen<double>::all();
}

}  // namespace ingot::bench
