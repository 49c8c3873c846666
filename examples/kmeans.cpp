// Lloyd's k-means on points scattered about known centres.
//
//   kmeans [points = 200000]
//
// The distances are written as one points x centres x dimensions expression, which is never stored.
#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <ingot/ingot.hpp>
#include <string>

namespace ig = ingot;

namespace {

constexpr ig::dim_t clusters = 16;
constexpr ig::dim_t dimensions = 8;
constexpr int rounds = 20;

ig::Array nearest(const ig::Array& points, const ig::Array& centres) {
  const auto offsets = points({}, ig::newaxis) - centres;
  return ig::argmin(ig::sum(offsets * offsets, {.axis = 2}), {.axis = 1});
}

ig::Array centroids(const ig::Array& points, const ig::Array& labels) {
  const auto members = ig::maximum(ig::bincount(labels, clusters), 1).astype(ig::f32);
  return ig::segment_sum(points, labels, clusters) / members({}, ig::newaxis);
}

}  // namespace

int main(int argc, char** argv) try {
  const ig::dim_t count = argc > 1 ? std::stoll(argv[1]) : 200'000;
  ig::random::Generator rng(7);
  const auto true_centres = 100 * rng.uniform({clusters, dimensions});
  const auto true_labels = ig::arange(count) % clusters;
  const auto points = ig::take(true_centres, true_labels, 0) + rng.normal({count, dimensions});
  const auto start = std::chrono::steady_clock::now();

  // Guesses this rough put many points in the wrong cluster at first.
  auto centres = true_centres + 12 * rng.normal({clusters, dimensions});
  for (int round = 0; round < rounds; ++round) {
    centres = centroids(points, nearest(points, centres));
  }
  const auto wrong = ig::count_nonzero(nearest(points, centres) != true_labels).item<ig::dim_t>();
  const auto error = ig::max(ig::abs(centres - true_centres)).item<float>();

  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  fmt::print("{} rounds on {} points in {:.2f} s\n", rounds, count, time.count());
  fmt::print("{} points mislabelled; centres within {:.2g} of the true ones\n", wrong, error);
  const double standard_error = std::sqrt(double{clusters} / static_cast<double>(count));
  return wrong == 0 && error < 5 * standard_error ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "kmeans: {}\n", error.what());
  return 2;
}
