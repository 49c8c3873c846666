#include "test/support/naive/random.hpp"

#include <bit>
#include <cmath>
#include <functional>

#include "test/support/naive/elementwise.hpp"

namespace ingot::test::naive {
namespace {

std::uint64_t join(std::uint32_t low, std::uint32_t high) {
  return std::uint64_t{high} << 32 | low;
}

/// The next elements of the generator's stream, each made from its block.
Host stream_of(const random::Generator& from, const Shape& shape, DType type,
               const std::function<Bits(const Block&)>& make) {
  Host host{type, shape, {}};
  for (std::uint64_t i = 0; host.size() < count_of(shape); ++i) {
    host.bits.push_back(make(philox(from.seed(), from.offset() + i)));
  }
  return host;
}

}  // namespace

Block philox(std::uint64_t seed, std::uint64_t position) {
  const auto low = [](std::uint64_t x) { return static_cast<std::uint32_t>(x); };
  const auto high = [](std::uint64_t x) { return static_cast<std::uint32_t>(x >> 32); };
  Block c{low(position), high(position), 0, 0};
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t p = std::uint64_t{0xD2511F53} * c[0];
    const std::uint64_t q = std::uint64_t{0xCD9E8D57} * c[2];
    c = {high(q) ^ c[1] ^ (low(seed) + round * 0x9E3779B9), low(q),
         high(p) ^ c[3] ^ (high(seed) + round * 0xBB67AE85), low(p)};
  }
  return c;
}

float unit_f32(std::uint32_t word) {
  return static_cast<float>(word % 0x80000000) * std::bit_cast<float>(0x2FFFFFFF);
}

double unit_f64(std::uint32_t low, std::uint32_t high) {
  return std::ldexp(static_cast<double>(join(low, high) >> 11), -53);
}

Host uniform(const random::Generator& from, const Shape& shape, DType type) {
  return stream_of(from, shape, type, [&](const Block& w) {
    const long double exact = type == f64 ? unit_f64(w[0], w[1]) : unit_f32(w[0]);
    const Bits nearest = encode(type, exact);
    return decode(type, nearest) > exact ? nearest - 1 : nearest;
  });
}

Host integers(const random::Generator& from, Scalar low, Scalar high, const Shape& shape,
              DType type) {
  const std::uint64_t range = high.bits() - low.bits();
  return stream_of(from, shape, type, [&](const Block& w) {
    const std::uint64_t bits = join(w[0], w[1]);
    return (low.bits() + (range == 0 ? bits : bits % range)) & all_bits(type);
  });
}

Host bernoulli(const random::Generator& from, double p, const Shape& shape) {
  return stream_of(from, shape, boolean,
                   [&](const Block& w) { return Bits{unit_f32(w[0]) < static_cast<float>(p)}; });
}

Host dropout(const Host& a, double p, const random::Generator& from) {
  const DType type = is_floating(a.dtype) ? a.dtype : f64;
  const Host scale = host_of(type == f64 ? f64 : f32, {}, {1 / (1 - p)});
  return where(bernoulli(from, p, a.shape), host_of(type, {}, {0}),
               astype(apply("multiply", a, scale), type));
}

}  // namespace ingot::test::naive
