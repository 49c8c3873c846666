// Heat spreading over a plate whose edges are held at 0, by Peaceman and Rachford's alternating
// directions. Its steps are implicit, so they can be far longer than those of heat.cpp. Each solves
// a tridiagonal system for every column, and then for every row.
//
//   implicit_diffusion [rows = 512]
//
// The plate starts as a sum of sine waves. Each is an eigenvector of the step, so the exact answer
// after any number of steps is known.
#include <fmt/core.h>

#include <array>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <ingot/ingot.hpp>
#include <numbers>
#include <utility>

namespace ig = ingot;
using ig::dim_t;

namespace {

// Diffusivity times half a step, over the square of the spacing. An explicit step allows 1/8.
constexpr double r = 4;
constexpr int steps = 100;

// Solves -r x[i - 1] + (1 + 2r) x[i] - r x[i + 1] = d[i] along the axis, by Thomas's algorithm.
ig::Array solve(const ig::Array& d, dim_t axis) {
  // Elimination leaves x[i] = offset + gain * x[i + 1].
  using Row = std::pair<ig::Array, ig::Array>;
  const auto eliminate = [](const Row& before, const ig::Array& right) {
    const auto& [offset, gain] = before;
    const auto pivot = 1 + 2 * r - r * gain;
    const Row row{(right + r * offset) / pivot, r / pivot};
    return std::pair{row, row};
  };
  const auto substitute = [](const ig::Array& after, const Row& row) {
    const auto x = row.first + row.second * after;
    return std::pair{x, x};
  };
  const auto edge = ig::zeros(d.dim(1 - axis), ig::f64);
  const Row rows = ig::scan(eliminate, Row{edge, edge}, d, {.axis = axis}).second;
  return ig::scan(substitute, edge, rows, {.axis = axis, .reverse = true}).second;
}

// Each half is implicit along one axis, and explicit along the other.
ig::Array step(ig::Array u) {
  const ig::Index mid{1, -1}, lo{0, -2}, hi{2, ig::end};
  u(mid, mid) = solve((1 - 2 * r) * u(mid, mid) + r * (u(mid, lo) + u(mid, hi)), 0);
  u(mid, mid) = solve((1 - 2 * r) * u(mid, mid) + r * (u(lo, mid) + u(hi, mid)), 1);
  return u;
}

// A sine wave along one axis, after so many steps.
ig::Array wave(dim_t points, int half_periods, int steps_taken) {
  const double angle = half_periods * std::numbers::pi / static_cast<double>(points - 1);
  const double loss = 2 * r * (1 - std::cos(angle));
  return std::pow((1 - loss) / (1 + loss), steps_taken) *
         ig::sin(angle * ig::arange(points, ig::f64));
}

ig::Array exact_field(dim_t rows, dim_t columns, int steps_taken) {
  auto field = ig::zeros({rows, columns}, ig::f64);
  for (const auto [down, across, degrees] : {std::array{1, 1, 60}, {2, 3, 25}, {7, 4, 15}}) {
    field += degrees * ig::outer(wave(rows, down, steps_taken), wave(columns, across, steps_taken));
  }
  return field;
}

}  // namespace

int main(int argc, char** argv) try {
  const dim_t rows = argc > 1 ? std::strtoll(argv[1], nullptr, 10) : 512;
  if (argc > 2 || rows < 3 || rows > 1'000'000) {
    fmt::print(stderr, "usage: implicit_diffusion [ROWS], from 3 to 1000000\n");
    return 2;
  }
  const dim_t columns = rows + rows / 2;
  const auto start = std::chrono::steady_clock::now();

  const auto compiled_step = ig::compile(step);
  auto u = exact_field(rows, columns, 0);
  for (int k = 0; k < steps; ++k) u = compiled_step(std::move(u));
  const auto error = ig::max(ig::abs(u - exact_field(rows, columns, steps))).item<double>();

  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  fmt::print(
      "{} steps on {} x {} in {:.2f} s; hottest point {:.4g} degrees; largest error {:.2g}\n",
      steps, rows, columns, time.count(), ig::max(u).item<double>(), error);
  // A step rounds about 20 times, each by up to 2^-53 of 4r times 100 degrees, and is stable.
  return error < steps * 20 * 4 * r * 100 * 0x1p-53 ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "implicit_diffusion: {}\n", error.what());
  return 2;
}
