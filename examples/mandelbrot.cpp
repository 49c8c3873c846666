// A picture of the Mandelbrot set. The whole iteration is one kernel, in which each point stops by
// itself.
//
//   mandelbrot [side = 2048] [steps = 1000] [picture = mandelbrot.ppm]
//
// Up to 128 x 128 points across the picture are checked against a plain loop.
#include <fmt/core.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <ingot/ingot.hpp>
#include <string>

#include "watched.hpp"

namespace ig = ingot;
using ig::dim_t;

namespace {

// The steps of z = z * z + c until |z| exceeds 2, for each c = re + i im.
ig::Array escape_times(const ig::Array& re, const ig::Array& im, dim_t max_steps) {
  using State = std::array<ig::Array, 3>;
  const auto is_bounded = [](const State& s) { return s[0] * s[0] + s[1] * s[1] <= 4; };
  const auto advance = [&](const State& s) {
    const auto& [x, y, steps] = s;
    return State{x * x - y * y + re, 2 * x * y + im, steps + 1};
  };
  const auto zero = ig::zeros({}, ig::f64);  // broadcasts to the picture
  return ig::while_loop(is_bounded, advance, State{zero, zero, ig::zeros({}, ig::i64)},
                        max_steps)[2];
}

dim_t plain_escape_time(double re, double im, dim_t max_steps) {
  dim_t steps = 0;
  for (double x = 0, y = 0; steps < max_steps && x * x + y * y <= 4; ++steps) {
    const double next = x * x - y * y + re;
    y = 2 * x * y + im;
    x = next;
  }
  return steps;
}

bool agrees_with_plain_loop(const ig::Array& times, const ig::Array& re, const ig::Array& im,
                            dim_t max_steps) {
  const ig::Index some{0, ig::end, (re.size() + 127) / 128};
  const auto got = times(some, some).to_vector<dim_t>();
  const auto xs = re(some).to_vector<double>(), ys = im(some).to_vector<double>();
  std::size_t point = 0, wrong = 0;
  for (const double y : ys) {
    for (const double x : xs) wrong += got[point++] != plain_escape_time(x, y, max_steps);
  }
  fmt::print("{} of {} points differ from a plain loop\n", wrong, point);
  return wrong == 0;
}

// The set is black, and around it the colours run from white through cyan to blue.
bool write_picture(const std::string& path, const ig::Array& times, dim_t max_steps) {
  const auto level =
      ig::where(times == max_steps, 0, 3 * ig::log1p(times) / ig::log1p(ig::max(times)));
  const auto colours = ig::clip(ig::stack({level - 2, level - 1, level}, -1), 0, 1);
  const auto bytes = ig::round(255 * colours).to_vector<std::uint8_t>();
  std::ofstream file(path, std::ios::binary);
  file << "P6\n" << times.dim(1) << ' ' << times.dim(0) << "\n255\n";
  file << std::string(bytes.begin(), bytes.end()) << std::flush;
  fmt::print(file ? stdout : stderr, "{} {}\n", file ? "wrote" : "cannot write", path);
  return file.good();
}

bool draw(dim_t side, dim_t max_steps, const std::string& path) {
  fmt::print("{} x {} points, for up to {} steps\n", side, side, max_steps);
  const auto start = std::chrono::steady_clock::now();
  const auto re = ig::linspace(-2, 0.5, side, ig::f64),
             im = ig::linspace(1.25, -1.25, side, ig::f64);
  const auto times = ig::eval(escape_times(re, im({}, ig::newaxis), max_steps), watched());
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  fmt::print("{} steps in all, in {:.2f} s\n", ig::sum(times).item<dim_t>(), time.count());
  return agrees_with_plain_loop(times, re, im, max_steps) && write_picture(path, times, max_steps);
}

}  // namespace

int main(int argc, char** argv) {
  const dim_t side = argc > 1 ? std::strtoll(argv[1], nullptr, 10) : 2048;
  const dim_t max_steps = argc > 2 ? std::strtoll(argv[2], nullptr, 10) : 1000;
  if (argc > 4 || side <= 0 || max_steps <= 0) {
    fmt::print(stderr, "usage: mandelbrot [SIDE [STEPS [PICTURE]]], with positive numbers\n");
    return 2;
  }
  return run_example([&] { return draw(side, max_steps, argc > 3 ? argv[3] : "mandelbrot.ppm"); });
}
