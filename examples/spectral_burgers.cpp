// A spectral solver for Burgers' equation, u_t + u u_x = nu u_xx, on a circle: a steep front
// spreads and decays. Derivatives are taken in Fourier space, and products in real space.
//
//   spectral_burgers [points = 1024] [steps = 2000]
//
// The result is checked against the exact solution, which the Cole-Hopf substitution gives.
#include <fmt/core.h>

#include <complex>
#include <cstdlib>
#include <ingot/ingot.hpp>
#include <numbers>

#include "watched.hpp"

namespace ig = ingot;
using ig::dim_t;

namespace {

constexpr double nu = 0.1, duration = 1;

// u = -2 nu phi_x / phi, where phi = 1.05 + exp(-nu t) cos x solves the heat equation.
ig::Array exact(const ig::Array& x, double time) {
  const auto decay = ig::exp(ig::full({}, -nu * time, ig::f64));
  return 2 * nu * decay * ig::sin(x) / (1.05 + decay * ig::cos(x));
}

// Fourth-order Runge-Kutta steps. An integrating factor takes the diffusion exactly.
ig::Array solve(const ig::Array& initial, dim_t steps) {
  const dim_t n = initial.size();
  const double dt = duration / static_cast<double>(steps);
  const auto k = ig::fft::rfftfreq(n) * n;
  const auto half = ig::eval(ig::exp(-nu * dt / 2 * k * k));
  // Dropping the upper third of the modes keeps the square from aliasing.
  const auto slope = ig::eval(ig::where(3 * k < n, k, 0) * std::complex(0.0, -dt / 2));
  const auto advection = [&](const ig::Array& modes) {
    return slope * ig::fft::rfft(ig::square(ig::fft::irfft(modes, {.n = n})));
  };
  const auto step = ig::compile([&](const ig::Array& v) {
    const auto a = advection(v);
    const auto b = advection(half * (v + a / 2));
    const auto c = advection(half * v + b / 2);
    const auto d = advection(half * (half * v + c));
    return half * (half * (v + a / 6) + (b + c) / 3) + d / 6;
  });
  auto modes = ig::fft::rfft(initial);
  for (dim_t taken = 0; taken < steps; ++taken) {
    if (interruption().stop_requested()) throw ig::Cancelled("stopped");
    modes = step(modes);
  }
  return ig::fft::irfft(modes, {.n = n});
}

}  // namespace

int main(int argc, char** argv) {
  const dim_t points = argc > 1 ? std::strtoll(argv[1], nullptr, 10) : 1024;
  const dim_t steps = argc > 2 ? std::strtoll(argv[2], nullptr, 10) : 2000;
  if (argc > 3 || points <= 0 || steps <= 0) {
    fmt::print(stderr, "usage: spectral_burgers [POINTS [STEPS]], with positive numbers\n");
    return 2;
  }
  return run_example([&] {
    constexpr double tolerance = 1e-9;
    const auto x = ig::linspace(0, 2 * std::numbers::pi, points, ig::f64, false);
    const auto u = solve(exact(x, 0), steps);
    const auto error = ig::max(ig::abs(u - exact(x, duration))).item<double>();
    const bool is_close = error <= tolerance;
    fmt::print("after {} steps on {} points, the largest error is {:.2g}\n", steps, points, error);
    if (!is_close) fmt::print("that is over {}: take more points or more steps\n", tolerance);
    return is_close;
  });
}
