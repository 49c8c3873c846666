// Whole programs that hand Ingot the body of a loop. loops.py has the same arithmetic in plain
// loops.
#include <array>
#include <numbers>
#include <tuple>
#include <utility>

#include "ingot/ingot.hpp"
#include "test/bench/comparisons/comparison.hpp"

namespace ingot::bench {
namespace {

using Two = std::array<Array, 2>;
using Three = std::array<Array, 3>;
using Four = std::array<Array, 4>;

// Three diagonals, of which the middle one dominates, and a right side.
Arrays tridiagonal_systems() {
  random::Generator rng(1);
  const auto draw = [&] { return rng.uniform({128, 128, 128}, f64); };
  return {-draw(), 2.5 + draw(), -draw(), draw()};
}

// Thomas's algorithm: eliminate the lower diagonal, and substitute backwards.
template <dim_t axis>
Arrays tridiagonal(const Arrays& in) {
  const auto eliminate = [](const Two& above, const Four& row) {
    const auto& [a, b, c, d] = row;
    const Array w = 1 / (b - a * above[0]);
    const Two reduced{c * w, (d - a * above[1]) * w};
    return std::pair{reduced, reduced};
  };
  const auto substitute = [](const Array& below, const Two& row) {
    const Array x = row[1] - row[0] * below;
    return std::pair{x, x};
  };
  const Array zero = zeros({}, f64);
  const Two rows =
      scan(eliminate, Two{zero, zero}, Four{in[0], in[1], in[2], in[3]}, {.axis = axis}).second;
  return {scan(substitute, zero, rows, {.axis = axis, .reverse = true}).second};
}

Arrays noise(const Shape& shape) { return {random::Generator(1).normal(shape, f64)}; }

// Butterworth's low pass at a tenth of the sampling rate, in the transposed second direct form.
Arrays biquad(const Arrays& in) {
  constexpr double b0 = 0.06745527, b1 = 0.13491055, b2 = b0, a1 = -1.1429805, a2 = 0.4128016;
  const auto filter = [&](const Two& z, const Array& x) {
    const Array y = b0 * x + z[0];
    return std::pair{Two{b1 * x + z[1] - a1 * y, b2 * x - a2 * y}, y};
  };
  const Array zero = zeros({}, f64);
  return {scan(filter, Two{zero, zero}, in[0]).second};
}

// One sweep for Laplace's equation. Each point takes the new values above it and to its left.
Array swept(Array u) {
  constexpr Index inner{1, -1}, next{2, end};
  const auto point = [](const Array& left, const Array& others) {
    const Array value = 0.25 * (others + left);
    return std::pair{value, value};
  };
  const auto row = [&](const Array& above, const Two& old) {
    const auto& [here, below] = old;
    const Array values = scan(point, here(0), above + below(inner) + here(next)).second;
    return std::pair{values, values};
  };
  u(inner, inner) = scan(row, u(0, inner), Two{u(inner), u(next)}).second;
  return u;
}

Arrays gauss_seidel(const Arrays& in) {
  static const auto sweep = compile(swept);
  Array u = in[0];
  for (int k = 0; k < 20; ++k) u = sweep(std::move(u));
  return {u};
}

// Mean anomalies and eccentricities.
Arrays orbits() {
  random::Generator rng(1);
  return {2 * std::numbers::pi * rng.uniform(1 << 22, f64), 0.9 * rng.uniform(1 << 22, f64)};
}

// Solves E - e sin E = M by Newton's method. The state is E and its last change.
Arrays kepler(const Arrays& in) {
  const Array &m = in[0], &e = in[1];
  const auto is_moving = [](const Two& s) { return abs(s[1]) > 1e-12; };
  const auto improve = [&](const Two& s) {
    const Array change = (s[0] - e * sin(s[0]) - m) / (1 - e * cos(s[0]));
    return Two{s[0] - change, change};
  };
  return {while_loop(is_moving, improve, Two{m + e * sin(m), ones_like(m)}, 50)[0]};
}

Arrays complex_plane() { return {linspace(-2, 0.5, 2048, f64), linspace(-1.25, 1.25, 2048, f64)}; }

// The steps of z = z * z + c until |z| exceeds 2.
Arrays mandelbrot(const Arrays& in) {
  const Array &re = in[0], im = in[1]({}, newaxis);
  const auto is_bounded = [](const Three& s) { return s[0] * s[0] + s[1] * s[1] <= 4; };
  const auto advance = [&](const Three& s) {
    const auto& [x, y, steps] = s;
    return Three{x * x - y * y + re, 2 * x * y + im, steps + 1};
  };
  const Array zero = zeros({im.size(), re.size()}, f64);
  return {while_loop(is_bounded, advance, Three{zero, zero, zeros(zero.shape(), i32)}, 500)[2]};
}

// Three coordinates of each system, and a number of steps.
Arrays lorenz_starts(const Shape& systems, dim_t steps) {
  random::Generator rng(1);
  const auto draw = [&] { return 1 + rng.uniform(systems, f64); };
  return {draw(), draw(), draw(), full({}, steps, i64)};
}

// The last points and the trajectories, by the classical Runge-Kutta method.
std::pair<Three, Three> lorenz(const Arrays& in) {
  constexpr double dt = 0.005;
  const auto slope = [](const Three& p) {
    const auto& [x, y, z] = p;
    return Three{10 * (y - x), x * (28 - z) - y, x * y - 8.0 / 3 * z};
  };
  const auto along = [](const Three& p, double h, const Three& k) {
    return Three{p[0] + h * k[0], p[1] + h * k[1], p[2] + h * k[2]};
  };
  const auto advance = [&](Three p, const Array& /*step*/) {
    const Three k1 = slope(p), k2 = slope(along(p, dt / 2, k1));
    const Three k3 = slope(along(p, dt / 2, k2)), k4 = slope(along(p, dt, k3));
    for (std::size_t i = 0; i < 3; ++i) p[i] += dt / 6 * (k1[i] + 2 * (k2[i] + k3[i]) + k4[i]);
    return std::pair{p, p};
  };
  return scan(advance, Three{in[0], in[1], in[2]}, arange(in[3].item<dim_t>()));
}

Arrays lorenz_trajectory(const Arrays& in) {
  const auto [x, y, z] = lorenz(in).second;
  return {x, y, z};
}

Arrays lorenz_ends(const Arrays& in) {
  const auto [x, y, z] = lorenz(in).first;
  return {x, y, z};
}

Arrays random_bytes() { return {random::Generator(1).integers(0, 256, 1 << 24, u8)}; }

// The Adler-32 of each prefix.
Arrays checksum(const Arrays& in) {
  constexpr int modulus = 65521;
  const auto absorb = [&](const Two& sums, const Array& byte) {
    const Array a = (sums[0] + byte) % modulus, b = (sums[1] + a) % modulus;
    return std::pair{Two{a, b}, b << 16 | a};
  };
  return {scan(absorb, Two{ones({}, u32), zeros({}, u32)}, in[0]).second};
}

}  // namespace

const std::vector<Comparison>& loop_programs() {
  const auto exact = [](const char* name, Arrays (*inputs)(), Comparison::Program program) {
    return Comparison{.name = name, .inputs = inputs, .program = program, .tolerance = 0};
  };
  static const std::vector<Comparison> all{
      exact("loops/tridiagonal_first", tridiagonal_systems, tridiagonal<0>),
      exact("loops/tridiagonal_last", tridiagonal_systems, tridiagonal<-1>),
      exact(
          "loops/biquad_1", [] { return noise(1 << 24); }, biquad),
      exact(
          "loops/biquad_64", [] { return noise({1 << 18, 64}); }, biquad),
      exact(
          "loops/gauss_seidel", [] { return noise({200, 200}); }, gauss_seidel),
      {"loops/kepler", orbits, kepler},  // each library has its own sine and cosine
      exact("loops/mandelbrot", complex_plane, mandelbrot),
      exact(
          "loops/lorenz_1", [] { return lorenz_starts({}, 1'000'000); }, lorenz_trajectory),
      exact(
          "loops/lorenz_4096", [] { return lorenz_starts(4096, 10'000); }, lorenz_ends),
      exact("loops/checksum", random_bytes, checksum),
  };
  return all;
}

}  // namespace ingot::bench
