// The exponential moving average down each column of a .npy file of any size, in 8 MiB of memory.
//
// Usage: moving_average IN OUT
// If IN is a number, so many samples of a noisy wave are first written to noisy_wave.npy.
// Every element that was written is checked against a plain loop, bit for bit.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <ingot/ingot.hpp>
#include <string>
#include <utility>

#include "watched.hpp"

namespace ig = ingot;
using ig::dim_t;

namespace {

constexpr double weight = 0.01;  // of the newest sample
constexpr dim_t most_bytes = 8 << 20;

ig::Array moving_average(const ig::Array& samples) {
  const auto blend = [](const ig::Array& average, const ig::Array& sample) {
    const auto next = average + weight * (sample - average);
    return std::pair{next, next};
  };
  return ig::scan(blend, samples(0), samples).second;
}

// NaNs count as equal. The files are read a block of rows at a time.
dim_t differences_from_plain_loop(const ig::Array& samples, const ig::Array& averages) {
  std::vector<double> expected = samples(0).to_vector<double>();
  const dim_t block = 1 + (1 << 16) / std::max<dim_t>(samples(0).size(), 1);
  dim_t differences = 0;
  for (dim_t row = 0; row < samples.dim(0); row += block) {
    if (interruption().stop_requested()) throw ig::Cancelled("stopped");
    const auto given = samples({row, row + block}).to_vector<double>();
    const auto got = averages({row, row + block}).to_vector<double>();
    for (std::size_t i = 0; i < given.size(); ++i) {
      double& average = expected[i % expected.size()];
      average += weight * (given[i] - average);
      differences +=
          std::bit_cast<std::uint64_t>(got.at(i)) != std::bit_cast<std::uint64_t>(average) &&
          !(std::isnan(got[i]) && std::isnan(average));
    }
  }
  return differences;
}

std::string input_file(std::string_view argument) {
  dim_t count = 0;
  const auto [end, error] = std::from_chars(argument.begin(), argument.end(), count);
  if (error != std::errc() || end != argument.end()) return std::string(argument);
  const auto noise = ig::random::Generator(1).normal(count, ig::f64);
  ig::save_npy("noisy_wave.npy", ig::sin(1e-4 * ig::arange(count, ig::f64)) + noise,
               watched("making"));
  return "noisy_wave.npy";
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    fmt::print(stderr, "usage: moving_average IN OUT, where IN is a file or a number of samples\n");
    return 2;
  }
  return run_example([&] {
    const auto samples = ig::open_npy(input_file(argv[1])).astype(ig::f64);
    ig::RunOptions run = watched("averaging");
    run.memory_limit = most_bytes;
    ig::reset_peak_bytes();
    ig::save_npy(argv[2], moving_average(samples), run);
    const dim_t peak = ig::stats().peak_bytes;
    fmt::print("wrote {} averages to {}, in {} KiB of memory\n", samples.size(), argv[2],
               peak >> 10);

    const dim_t differences = differences_from_plain_loop(samples, ig::open_npy(argv[2]));
    fmt::print("{} differ from a plain loop\n", differences);
    return differences == 0 && peak <= most_bytes;
  });
}
