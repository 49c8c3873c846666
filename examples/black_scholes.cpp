// Prices a book of European calls in f32 with one fused kernel, and checks a spread of the prices
// against the same formula in double precision.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ingot/ingot.hpp>
#include <numbers>

namespace ig = ingot;

namespace {

constexpr double rate = 0.02;
constexpr double volatility = 0.3;

// One formula for arrays and for plain numbers.
template <class T>
T call_price(const T& spot, const T& strike, const T& years) {
  using std::erf, std::exp, std::log, std::sqrt;
  const auto normal_cdf = [](const T& x) { return 0.5 + 0.5 * erf(x * (std::numbers::sqrt2 / 2)); };
  const T spread = volatility * sqrt(years);
  const T d1 = (log(spot / strike) + (rate + volatility * volatility / 2) * years) / spread;
  return spot * normal_cdf(d1) - strike * exp(-rate * years) * normal_cdf(d1 - spread);
}

// 256 evenly spaced values along one axis of the book.
ig::Array along(const ig::Shape& shape, double first, double last) {
  return ig::eval(ig::reshape(first + ig::arange(256, ig::f32) * ((last - first) / 255), shape));
}

}  // namespace

int main() {
  const ig::Array spot = along({256, 1, 1}, 50, 150);
  const ig::Array strike = along({1, 256, 1}, 80, 120);
  const ig::Array years = along({1, 1, 256}, 0.05, 3);
  const ig::Array price = ig::eval(call_price(spot, strike, years));
  fmt::print("priced {} options on {}\n", price.size(), ig::history().back().executor);

  const auto spots = spot.to_vector<float>(), strikes = strike.to_vector<float>();
  const auto terms = years.to_vector<float>(), prices = price.to_vector<float>();
  bool all_right = true;
  double largest_error = 0;
  for (std::size_t i = 0; i < prices.size(); i += 101) {
    const auto exact = call_price<double>(spots[i >> 16], strikes[i >> 8 & 255], terms[i & 255]);
    const double error = std::abs(prices[i] - exact);
    // A few f32 roundings of numbers near 100.
    all_right = all_right && error < 1e-4;
    largest_error = std::max(largest_error, error);
  }
  fmt::print("largest difference from double precision: {:.1e}, {}\n", largest_error,
             all_right ? "ok" : "WRONG");
  return all_right ? 0 : 1;
}
