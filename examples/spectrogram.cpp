// The spectrogram of a recording of any length as a picture, in 32 MiB of memory.
//
// Usage: spectrogram [IN = 600] [PICTURE = spectrogram.pgm]
// IN is a .npy file of samples, with a column for each channel if there are several. If it is a
// number, so many seconds of a rising tone in noise are first written to rising_tone.npy.
// The first, middle and last columns of the picture are checked against the sums that define them.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <complex>
#include <cstdint>
#include <fstream>
#include <ingot/ingot.hpp>
#include <numbers>
#include <string>

#include "watched.hpp"

namespace ig = ingot;
using ig::dim_t;
using std::numbers::pi;

namespace {

constexpr dim_t frame_length = 1024, hop = 512, most_columns = 1200;
constexpr dim_t most_bytes = 32 << 20;

// The frames, as (column of the picture, frame within it, sample). This is only a view. The last
// few frames, which would not fill a column, are left out.
ig::Array frames_of(const ig::Array& samples) {
  const auto frames = ig::sliding_window(samples, frame_length)({0, ig::end, hop});
  const dim_t depth = (frames.dim(0) + most_columns - 1) / most_columns;
  const dim_t columns = frames.dim(0) / depth;
  return ig::reshape(frames({0, columns * depth}), {columns, depth, frame_length});
}

// The mean power of each column's frames at each frequency.
ig::Array power_of(const ig::Array& frames) {
  const auto hann = ig::square(ig::sin(ig::arange(frame_length, ig::f64) * (pi / frame_length)));
  const auto spectra = ig::fft::rfft(frames * ig::eval(hann.astype(ig::f32)));
  return ig::mean(ig::square(ig::real(spectra)) + ig::square(ig::imag(spectra)), 1);
}

double plain_power(const std::vector<double>& frames, dim_t frequency) {
  std::vector<std::complex<double>> weights;
  for (dim_t j = 0; j < frame_length; ++j) {
    const double angle = pi * static_cast<double>(j) / frame_length;
    weights.push_back(
        std::polar(std::pow(std::sin(angle), 2), -2 * angle * static_cast<double>(frequency)));
  }
  double total = 0;
  for (auto sample = frames.begin(); sample != frames.end();) {
    std::complex<double> sum;
    for (const std::complex<double> weight : weights) sum += *sample++ * weight;
    total += std::norm(sum);
  }
  return total * frame_length / static_cast<double>(frames.size());
}

bool agrees_with_plain_sums(const ig::Array& frames, const ig::Array& power) {
  dim_t checked = 0, wrong = 0;
  for (const dim_t column : {dim_t{0}, power.dim(0) / 2, power.dim(0) - 1}) {
    const auto samples = frames(column).to_vector<double>();
    const auto got = power(column).to_vector<double>();
    const double tolerance = 1e-5 * std::ranges::max(got);
    for (dim_t frequency = 0; const double value : got) {
      wrong += !(std::abs(value - plain_power(samples, frequency++)) <= tolerance);
      ++checked;
    }
  }
  fmt::print("{} of {} powers differ from plain sums\n", wrong, checked);
  return wrong == 0;
}

// Time runs to the right and frequency up. White is the loudest, and black 80 dB below it.
bool write_picture(const std::string& path, const ig::Array& power) {
  const auto decibels = 10 * ig::log10(ig::flip(ig::transpose(power), 0) / ig::max(power));
  const auto bytes = ig::round(255 * ig::clip(1 + decibels / 80, 0, 1)).to_vector<std::uint8_t>();
  std::ofstream file(path, std::ios::binary);
  file << "P5\n" << power.dim(0) << ' ' << power.dim(1) << "\n255\n";
  file << std::string(bytes.begin(), bytes.end()) << std::flush;
  fmt::print(file ? stdout : stderr, "{} {}\n", file ? "wrote" : "cannot write", path);
  return file.good();
}

// 48,000 samples of 16 bits a second. The tone rises steadily to 20 kHz.
std::string input_file(std::string_view argument) {
  int seconds = 0;
  const auto [end, error] = std::from_chars(argument.begin(), argument.end(), seconds);
  if (error != std::errc() || end != argument.end()) return std::string(argument);
  const auto time = ig::arange(dim_t{48'000} * seconds, ig::f64) / 48'000;
  const auto tone = ig::sin(pi * 20'000 / std::max(seconds, 1) * time * time);
  const auto noise = ig::random::Generator(1).normal(time.shape());
  ig::save_npy("rising_tone.npy", (8000 * tone + 100 * noise).astype(ig::i16), watched("making"));
  return "rising_tone.npy";
}

bool draw(const std::string& recording, const std::string& picture) {
  auto samples = ig::open_npy(recording).astype(ig::f32);
  if (samples.ndim() == 2) samples = samples({}, 0);  // the first channel
  if (samples.ndim() != 1 || samples.size() < frame_length) {
    fmt::print(stderr,
               "{}: expected at least {} samples, in a vector or a column for each channel\n",
               recording, frame_length);
    return false;
  }
  const auto frames = frames_of(samples);
  ig::RunOptions run = watched("transforming");
  run.memory_limit = most_bytes;
  ig::reset_peak_bytes();
  const auto power = ig::eval(power_of(frames), run);
  const dim_t peak = ig::stats().peak_bytes;
  fmt::print("transformed {} frames of {} samples in {} KiB of memory\n",
             frames.dim(0) * frames.dim(1), frame_length, peak >> 10);
  return agrees_with_plain_sums(frames, power) && write_picture(picture, power) &&
         peak <= most_bytes;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 3) {
    fmt::print(stderr, "usage: spectrogram [IN [PICTURE]], where IN is a file or some seconds\n");
    return 2;
  }
  return run_example([&] {
    return draw(input_file(argc > 1 ? argv[1] : "600"), argc > 2 ? argv[2] : "spectrogram.pgm");
  });
}
