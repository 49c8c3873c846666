// Prices a call option from billions of random draws, shared among ranks. The printed bits are the
// same for any number of ranks.
//
// Usage: mpirun -n RANKS mpi_monte_carlo [draws]
#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <ingot/ingot.hpp>
#include <ingot/mpi.hpp>
#include <numbers>

#include "watched.hpp"

namespace ig = ingot;

namespace {

// For one year, without interest.
constexpr double spot = 100;
constexpr double strike = 105;
constexpr double volatility = 0.2;

double black_scholes() {
  const auto below = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
  const double d = std::log(spot / strike) / volatility + volatility / 2;
  return spot * below(d) - strike * below(d - volatility);
}

bool price_option(ig::dim_t draws) {
  ig::mpi::Team team;
  // Every rank describes all the draws, and computes only its share of them.
  const auto z = ig::random::Generator(42).normal({draws});
  const auto ending = spot * ig::exp(volatility * z - volatility * volatility / 2);
  const auto payoff = ig::maximum(ending - strike, 0);
  const auto mean = ig::mean(payoff);
  const auto spread = ig::stddev(payoff);
  team.eval({mean, spread}, {.stop = interruption().get_token(), .progress = team.progress_bar()});

  const auto price = mean.item<double>();
  const double standard_error = spread.item<double>() / std::sqrt(static_cast<double>(draws));
  if (team.rank() == 0) {
    fmt::print("price {:.5f} +- {:.5f} from {} draws on {} ranks; the formula gives {:.5f}\n",
               price, standard_error, draws, team.size(), black_scholes());
    fmt::print("bits {:a} {:a}\n", price, spread.item<double>());
  }
  return std::abs(price - black_scholes()) < 4 * standard_error;
}

}  // namespace

int main(int argc, char** argv) {
  const ig::dim_t draws = argc > 1 ? std::strtoll(argv[1], nullptr, 10) : 5'000'000'000;
  if (draws <= 0) {
    fmt::print(stderr, "usage: mpi_monte_carlo [a positive number of draws]\n");
    return EXIT_FAILURE;
  }
  return run_example([&] { return price_option(draws); });
}
