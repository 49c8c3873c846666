// Estimates pi from five billion random points, none of which is ever stored.
//
// Usage: monte_carlo_pi [points]
#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <ingot/ingot.hpp>
#include <numbers>

#include "watched.hpp"

namespace ig = ingot;

namespace {

bool estimate_pi(ig::dim_t points) {
  ig::random::Generator rng(42);
  const auto x = rng.uniform({points});
  const auto y = rng.uniform({points});
  const auto inside = ig::eval(ig::count_nonzero(x * x + y * y < 1), watched()).item<double>();

  constexpr double pi = std::numbers::pi;
  const auto n = static_cast<double>(points);
  const double estimate = 4 * inside / n;
  const double standard_error = std::sqrt(pi * (4 - pi) / n);
  fmt::print("pi = {:.6f} +- {:.6f} from {} points, in {} bytes\n", estimate, standard_error,
             points, ig::stats().peak_bytes);
  return std::abs(estimate - pi) < 4 * standard_error;
}

}  // namespace

int main(int argc, char** argv) {
  const ig::dim_t points = argc > 1 ? std::strtoll(argv[1], nullptr, 10) : 5'000'000'000;
  if (points <= 0) {
    fmt::print(stderr, "usage: monte_carlo_pi [a positive number of points]\n");
    return EXIT_FAILURE;
  }
  return run_example([&] { return estimate_pi(points); });
}
