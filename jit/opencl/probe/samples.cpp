#include "jit/opencl/probe/samples.hpp"

#include <cmath>
#include <limits>
#include <random>

#include "jit/support/integers.hpp"

namespace ingot::opencl {
namespace {

using Random = std::mt19937_64;

template <std::floating_point T>
std::vector<T> edge_magnitudes() {
  using Limits = std::numeric_limits<T>;
  return {0,
          Limits::denorm_min(),
          Limits::min() - Limits::denorm_min(),
          Limits::min(),
          std::nextafter(T{0.5}, T{0}),
          0.5,
          1,
          std::nextafter(T{2}, T{0}),
          2.5,
          1 / Limits::epsilon() - T{0.5},
          Limits::max(),
          Limits::infinity(),
          Limits::quiet_NaN()};
}

// Some lie on or just past a tie of their conversion to a real type.
template <std::integral T>
std::vector<T> edge_magnitudes() {
  constexpr T top = T{1} << (sizeof(T) * 8 - 1);
  constexpr T big = top / 2;
  return {0, 1, 2, 31, 32, 63, big + (big >> 24), big + (big >> 24) + 1, top - 1, top};
}

template <std::floating_point T>
std::array<T, 3> random_operands(Random& random, std::size_t kind) {
  constexpr int least = std::numeric_limits<T>::min_exponent;
  constexpr int digits = std::numeric_limits<T>::digits;
  // Below 2^e, for an e from `low` to `low + span - 1`.
  const auto scaled = [&](int low, int span) {
    const T fraction = static_cast<T>(static_cast<std::int64_t>(random())) * T{0x1p-63};
    return std::ldexp(fraction, low + static_cast<int>(random() % as_size(span)));
  };
  const auto moderate = [&] { return scaled(-3, 8); };
  const auto tiny = [&] { return scaled(least - digits, digits + 4); };
  const auto root_of_tiny = [&] { return scaled((least - digits) / 2, digits / 2 + 2); };
  switch (kind % 9) {
    case 0: return {tiny(), tiny(), tiny()};
    case 1: return {tiny(), moderate(), tiny()};
    case 2: return {root_of_tiny(), root_of_tiny(), tiny()};
    // Whole numbers and halves, to the end of each integer type's range.
    case 3: return {scaled(0, 66), scaled(0, 66), moderate()};
    // What f32 holds as a subnormal.
    case 4: return {scaled(-150, 28), scaled(0, 30), moderate()};
    case 5: {  // only a fused operation leaves the product's rounding error
      const T a = moderate();
      const T b = moderate();
      return {a, b, -(a * b)};
    }
    case 6: return {moderate(), moderate(), moderate()};
    default: return {value_of<T>(random()), value_of<T>(random()), value_of<T>(random())};
  }
}

template <std::integral T>
std::array<T, 3> random_operands(Random& random, std::size_t kind) {
  const auto draw = [&] {
    const auto bits = static_cast<std::make_signed_t<T>>(random());
    return static_cast<T>(kind % 2 == 0 ? bits : bits >> random() % (sizeof(T) * 8));
  };
  return {draw(), draw(), draw()};
}

template <class T>
std::vector<Sample> samples_of() {
  Random random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same verdict every time
  std::vector<T> edges;
  for (const T magnitude : edge_magnitudes<T>()) edges.insert(edges.end(), {magnitude, -magnitude});
  std::vector<Sample> samples;
  for (const T a : edges) {
    for (const T b : edges)
      samples.push_back({bits_of(a), bits_of(b), bits_of(edges[random() % edges.size()])});
  }
  while (std::ssize(samples) < sample_count) {
    const auto [a, b, c] = random_operands<T>(random, samples.size());
    samples.push_back({bits_of(a), bits_of(b), bits_of(c)});
  }
  return samples;
}

}  // namespace

std::vector<Sample> samples_of(ir::Type type) {
  switch (type) {
    case ir::Type::f32: return samples_of<float>();
    case ir::Type::f64: return samples_of<double>();
    case ir::Type::i32: return samples_of<std::uint32_t>();
    default: return samples_of<std::uint64_t>();
  }
}

}  // namespace ingot::opencl
