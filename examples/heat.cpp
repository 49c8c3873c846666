// Heat spreading over a square plate whose edges are held at 0, by Jacobi steps written as slices.
//
//   heat [side = 1024] [picture = heat.ppm]
//
// The plate starts as a sum of sine waves. Each is an eigenvector of the step, so the exact answer
// after any number of steps is known.
#include <fmt/core.h>

#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <ingot/ingot.hpp>
#include <numbers>
#include <string>

namespace ig = ingot;

namespace {

struct Wave {
  int down;
  int across;
  double amplitude;
};

constexpr std::array<Wave, 4> waves{{{1, 1, 60}, {2, 3, 25}, {5, 4, 12}, {11, 13, 6}}};

ig::Array exact_field(ig::dim_t side, int steps) {
  const double angle = std::numbers::pi / static_cast<double>(side - 1);
  const auto x = ig::arange(side, ig::f32) * angle;
  auto field = ig::zeros({side, side});
  for (const auto [down, across, amplitude] : waves) {
    const double decay = (std::cos(down * angle) + std::cos(across * angle)) / 2;
    field += amplitude * std::pow(decay, steps) * ig::sin(down * x({}, ig::newaxis)) *
             ig::sin(across * x);
  }
  return field;
}

// From black through red and yellow to white.
bool write_picture(const std::string& path, const ig::Array& field) {
  const auto level = 3 * (field - ig::min(field)) / (ig::max(field) - ig::min(field));
  const auto colours = ig::clip(ig::stack({level, level - 1, level - 2}, -1), 0, 1);
  const auto bytes = ig::round(255 * colours).to_vector<std::uint8_t>();
  std::ofstream file(path, std::ios::binary);
  file << "P6\n" << field.dim(1) << ' ' << field.dim(0) << "\n255\n";
  file << std::string(bytes.begin(), bytes.end()) << std::flush;
  return file.good();
}

}  // namespace

int main(int argc, char** argv) try {
  const ig::dim_t side = argc > 1 ? std::stoll(argv[1]) : 1024;
  const std::string picture = argc > 2 ? argv[2] : "heat.ppm";
  constexpr int steps = 1000;
  const auto start = std::chrono::steady_clock::now();

  auto u = exact_field(side, 0);
  const ig::Index mid{1, -1}, lo{0, -2}, hi{2, ig::end};
  for (int step = 0; step < steps; ++step) {
    u(mid, mid) = 0.25 * (u(lo, mid) + u(hi, mid) + u(mid, lo) + u(mid, hi));
  }
  const auto error = ig::max(ig::abs(u - exact_field(side, steps))).item<float>();

  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  fmt::print("{} steps on {} x {} in {:.2f} s; largest error {:.2g} degrees\n", steps, side, side,
             time.count(), error);
  if (!write_picture(picture, u)) throw std::runtime_error("cannot write " + picture);
  fmt::print("wrote {}\n", picture);
  // A step rounds three times, each by up to 2^-24 of 100 degrees, and magnifies no earlier error.
  return error < steps * 3 * 100 * 0x1p-24 ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "heat: {}\n", error.what());
  return 2;
}
