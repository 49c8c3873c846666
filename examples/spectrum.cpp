// The energy spectrum of a pixel detector, from raw u16 frames that the program already holds.
//
//   spectrum [frames = 256]
//
// The frames are borrowed, not copied. Calibration, masking and counting are one pass over them,
// and give the same counts as a plain loop.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <ingot/ingot.hpp>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace ig = ingot;

namespace {

constexpr ig::dim_t side = 512;
constexpr std::size_t pixels = side * side;
constexpr std::uint16_t saturated = 65535;
constexpr int bins = 32;
constexpr float top_kev = 16;

struct Detector {
  std::vector<float> pedestal;
  std::vector<float> kev_per_count;
  std::vector<bool> is_good;
  std::vector<std::uint16_t> frames;
};

// Stands in for an acquisition: the K-alpha lines of iron and copper over a flat background.
Detector acquire(std::size_t frames) {
  std::mt19937 engine(1);
  std::uniform_real_distribution<float> unit;
  std::normal_distribution<float> noise(0, 0.4F);
  Detector detector;
  for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
    detector.pedestal.push_back(1000 + 200 * unit(engine));
    detector.kev_per_count.push_back(0.009F + 0.002F * unit(engine));
    detector.is_good.push_back(unit(engine) > 0.01F);
  }
  std::vector<float> photons(pixels + 1);
  for (float& kev : photons) {
    const float kind = unit(engine);
    kev = kind < 0.4F ? 20 * unit(engine) : (kind < 0.8F ? 6.40F : 8.05F) + noise(engine);
  }
  detector.frames.resize(frames * pixels);
  for (std::size_t i = 0; i < detector.frames.size(); ++i) {
    const float signal = photons[i % photons.size()] / detector.kev_per_count[i % pixels];
    const auto raw = static_cast<std::uint16_t>(detector.pedestal[i % pixels] + signal);
    detector.frames[i] = i % 1009 == 0 ? saturated : raw;
  }
  return detector;
}

std::vector<ig::dim_t> spectrum(const Detector& detector, ig::dim_t frames) {
  const auto raw = ig::borrow(std::span(detector.frames), {frames, side, side});
  const auto pedestal = ig::borrow(std::span(detector.pedestal), {side, side});
  const auto gain = ig::borrow(std::span(detector.kev_per_count), {side, side});
  const auto usable = ig::array(detector.is_good, {side, side}) && raw != saturated;
  return ig::histogram((raw - pedestal) * gain,
                       {.bins = bins, .lo = 0, .hi = top_kev, .where = usable})
      .to_vector<ig::dim_t>();
}

std::vector<ig::dim_t> spectrum_by_loop(const Detector& detector) {
  std::vector<ig::dim_t> counts(bins);
  for (std::size_t i = 0; i < detector.frames.size(); ++i) {
    const std::size_t pixel = i % pixels;
    const auto raw = static_cast<float>(detector.frames[i]);
    const float kev = (raw - detector.pedestal[pixel]) * detector.kev_per_count[pixel];
    if (!detector.is_good[pixel] || raw == saturated || kev < 0 || kev > top_kev) continue;
    ++counts[std::min(static_cast<std::size_t>(kev * (bins / top_kev)), counts.size() - 1)];
  }
  return counts;
}

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::size_t frames = argc > 1 ? std::stoul(argv[1]) : 256;
  const Detector detector = acquire(frames);

  auto start = std::chrono::steady_clock::now();
  const auto counts = spectrum(detector, static_cast<ig::dim_t>(frames));
  const double ingot_seconds = seconds_since(start);
  start = std::chrono::steady_clock::now();
  const bool agrees = counts == spectrum_by_loop(detector);
  const double loop_seconds = seconds_since(start);

  const ig::dim_t tallest = std::max<ig::dim_t>(std::ranges::max(counts), 1);
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    fmt::print("{:4.1f} keV {:9} {:#<{}}\n", static_cast<float>(bin) * top_kev / bins, counts[bin],
               "", 60 * counts[bin] / tallest);
  }
  fmt::print("{} frames in {:.3f} s; a plain loop takes {:.3f} s and {}\n", frames, ingot_seconds,
             loop_seconds, agrees ? "agrees" : "DISAGREES");
  return agrees ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "spectrum: {}\n", error.what());
  return 2;
}
