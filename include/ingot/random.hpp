// Random arrays that are computed from their positions, and so never need to be stored.
#pragma once

#include <cstdint>

#include "ingot/array.hpp"

namespace ingot {
namespace random {

/// A place in a stream of 2^64 random elements. Each is a function of the seed and its position
/// alone. A draw takes as many positions as it has elements, at once, in row-major order.
class Generator {
 public:
  /// The stream of `seed`, from position `offset`.
  explicit Generator(std::uint64_t seed, std::uint64_t offset = 0) : seed_(seed), offset_(offset) {}

  /// Which stream this is.
  [[nodiscard]] std::uint64_t seed() const { return seed_; }
  /// The position at which the next draw starts.
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  /// Moves on as a draw of `count` elements would.
  void skip(std::uint64_t count) { offset_ += count; }

  /// Uniform in [0, 1), in a floating type.
  INGOT_API Array uniform(const Shape& shape, DType dtype = f32);
  /// Normal with mean 0 and variance 1, in a floating type.
  INGOT_API Array normal(const Shape& shape, DType dtype = f32);
  /// Integers from `low` up to but not including `high`, all of which `dtype` must hold.
  INGOT_API Array integers(Scalar low, Scalar high, const Shape& shape, DType dtype = i64);
  /// Booleans that are true with probability `p`.
  INGOT_API Array bernoulli(double p, const Shape& shape);

 private:
  std::uint64_t seed_;
  std::uint64_t offset_;
};

}  // namespace random

/// Zero where `generator.bernoulli(p, a.shape())` is true, and `a` times 1 / (1 - p) elsewhere.
INGOT_API Array dropout(const Array& a, double p, random::Generator& generator);

}  // namespace ingot
