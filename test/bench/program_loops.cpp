// The whole programs as loops that the compiler vectorises, a parallel one for each sweep.
#include <algorithm>
#include <array>

#include "jit/support/integers.hpp"
#include "test/bench/programs.hpp"
#include "test/bench/split.hpp"
#include "test/bench/vectors.hpp"

// No iteration of such a loop reads what another writes.
#define INGOT_INDEPENDENT _Pragma("GCC ivdep")

namespace ingot::bench {
namespace {

void for_rows(dim_t threads, dim_t first, dim_t stop, auto row) {
  split(threads, stop - first, 1, [&](dim_t, dim_t begin, dim_t end_of_part) {
    for (dim_t i = first + begin; i < first + end_of_part; ++i) row(i);
  });
}

double* at(Grids& grids, std::size_t index) { return grids[index].data<double>(); }

}  // namespace

void heat_3d::loop(Grids& state, Grids& spare, dim_t threads) {
  constexpr dim_t plane = side * side;
  for (int step = 0; step < steps; ++step) {
    for_rows(threads, 1, side - 1, [u = at(state, 0), next = at(spare, 0)](dim_t i) {
      for (dim_t row = i * plane + side; row < (i + 1) * plane - side; row += side) {
        INGOT_INDEPENDENT
        for (dim_t k = row + 1; k < row + side - 1; ++k) {
          next[k] = u[k] + rate * (u[k - plane] + u[k + plane] + u[k - side] + u[k + side] +
                                   u[k - 1] + u[k + 1] - 6 * u[k]);
        }
      }
    });
    std::swap(state[0], spare[0]);
  }
}

void fdtd_2d::loop(Grids& state, Grids& /*spare*/, dim_t threads) {
  double *ez = at(state, 0), *hx = at(state, 1), *hy = at(state, 2);
  for (int step = 0; step < steps; ++step) {
    for_rows(threads, 0, side, [=](dim_t i) {
      INGOT_INDEPENDENT
      for (dim_t k = i * side; k < (i + 1) * side - 1; ++k) hx[k] -= courant * (ez[k + 1] - ez[k]);
      if (i == side - 1) return;
      INGOT_INDEPENDENT
      for (dim_t k = i * side; k < (i + 1) * side; ++k) hy[k] += courant * (ez[k + side] - ez[k]);
    });
    for_rows(threads, 1, side - 1, [=](dim_t i) {
      INGOT_INDEPENDENT
      for (dim_t k = i * side + 1; k < (i + 1) * side - 1; ++k) {
        ez[k] += courant * (hy[k] - hy[k - side] - hx[k] + hx[k - 1]);
      }
    });
    ez[side / 2 * side + side / 2] += source(step);
  }
}

void cavity::loop(Grids& state, Grids& spare, dim_t threads) {
  const auto inside = [&](auto point, auto after_row) {
    for_rows(threads, 1, side - 1, [=](dim_t i) {
      INGOT_INDEPENDENT
      for (dim_t k = i * side + 1; k < (i + 1) * side - 1; ++k) point(k);
      after_row(i * side);
    });
  };
  const auto nothing = [](dim_t) {};
  std::vector<double> divergence(side * side);
  double* b = divergence.data();
  for (int step = 0; step < steps; ++step) {
    double *u = at(state, 0), *v = at(state, 1), *u1 = at(spare, 0), *v1 = at(spare, 1);
    const auto moved = [=](const double* f, dim_t k) {
      return f[k] -
             advection * (u[k] * (f[k + 1] - f[k - 1]) + v[k] * (f[k + side] - f[k - side])) +
             diffusion * (f[k + 1] + f[k - 1] + f[k + side] + f[k - side] - 4 * f[k]);
    };
    inside([=](dim_t k) { u1[k] = moved(u, k), v1[k] = moved(v, k); }, nothing);
    inside(
        [=](dim_t k) {
          b[k] = h / (2 * dt) * (u1[k + 1] - u1[k - 1] + v1[k + side] - v1[k - side]);
        },
        nothing);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      double *p = at(state, 2), *next = at(spare, 2);
      inside(
          [=](dim_t k) {
            next[k] = 0.25 * (p[k + 1] + p[k - 1] + p[k + side] + p[k - side] - b[k]);
          },
          [=](dim_t row) {
            next[row] = next[row + 1], next[row + side - 1] = next[row + side - 2];
          });
      std::copy_n(next + side, side, next);
      std::fill_n(next + (side - 1) * side, side, 0);
      std::swap(state[2], spare[2]);
    }
    inside(
        [=, p = at(state, 2)](dim_t k) {
          u[k] = u1[k] - advection * (p[k + 1] - p[k - 1]);
          v[k] = v1[k] - advection * (p[k + side] - p[k - side]);
        },
        nothing);
  }
}

void n_body::loop(Grids& state, Grids& /*spare*/, dim_t threads) {
  using namespace vectors;
  const std::array position{at(state, 0), at(state, 1), at(state, 2)};
  const double* mass = at(state, 6);
  for_rows(threads, 0, bodies, [&](dim_t i) {
    std::array<Doubles, 3> pull{}, gap{};
    for (dim_t j = 0; j < bodies; j += lanes<double>) {
      for (std::size_t k = 0; k < 3; ++k) gap[k] = load(position[k] + j) - position[k][i];
      const Doubles squared = gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2] + softening;
      const Doubles weight = load(mass + j) / (squared * sqrt(squared));
      for (std::size_t k = 0; k < 3; ++k) pull[k] += weight * gap[k];
    }
    for (std::size_t k = 0; k < 3; ++k) at(state, 3 + k)[i] += dt * sum_of_lanes<double>(pull[k]);
  });
  for (std::size_t k = 0; k < 3; ++k) {
    for (dim_t i = 0; i < bodies; ++i) position[k][i] += dt * at(state, 3 + k)[i];
  }
}

}  // namespace ingot::bench
