// Prices a European call from five billion simulated paths, and checks it against Black and
// Scholes's formula. The paths are f32, and compensated sums keep their mean accurate.
//
// Usage: option_pricing [paths]
#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <ingot/ingot.hpp>
#include <numbers>

#include "watched.hpp"

namespace ig = ingot;

namespace {

constexpr double spot = 100;
constexpr double strike = 105;
constexpr double rate = 0.05;
constexpr double volatility = 0.2;
constexpr double years = 1;

double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

bool price_option(ig::dim_t paths) {
  const double drift = (rate - volatility * volatility / 2) * years;
  const double spread = volatility * std::sqrt(years);
  const double discount = std::exp(-rate * years);

  ig::random::Generator rng(42);
  const auto final_price = spot * ig::exp(drift + spread * rng.normal({paths}));
  const auto payoff = ig::maximum(final_price - strike, 0);
  const auto mean = ig::mean(payoff);
  const auto mean_square = ig::mean(payoff * payoff);
  ig::eval({mean, mean_square}, watched());  // one pass for both

  const double price = discount * mean.item<double>();
  const double variance = discount * discount * mean_square.item<double>() - price * price;
  const double standard_error = std::sqrt(variance / static_cast<double>(paths));

  const double d = (std::log(spot / strike) + drift) / spread;
  const double exact = spot * normal_cdf(d + spread) - strike * discount * normal_cdf(d);
  fmt::print("simulated {:.5f} +- {:.5f} from {} paths; the formula gives {:.5f}\n", price,
             standard_error, paths, exact);
  return std::abs(price - exact) < 4 * standard_error;
}

}  // namespace

int main(int argc, char** argv) {
  const ig::dim_t paths = argc > 1 ? std::strtoll(argv[1], nullptr, 10) : 5'000'000'000;
  if (paths <= 1) {
    fmt::print(stderr, "usage: option_pricing [a number of paths above 1]\n");
    return EXIT_FAILURE;
  }
  return run_example([&] { return price_option(paths); });
}
