// Seeded test data that is the same with every compiler and standard library.
#pragma once

#include "test/support/host.hpp"

namespace ingot::test {

/// The SplitMix64 generator.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next();
  /// From 0 to `count` - 1, and from `low` to `high`.
  dim_t below(dim_t count) {
    return static_cast<dim_t>(next() % static_cast<std::uint64_t>(count));
  }
  dim_t between(dim_t low, dim_t high) { return low + below(high - low + 1); }
  bool one_in(dim_t count) { return below(count) == 0; }
  /// In [0, 1).
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }

  template <class List>
  auto pick(const List& list) {
    return list[static_cast<std::size_t>(below(static_cast<dim_t>(list.size())))];
  }

 private:
  std::uint64_t state_;
};

// For a complex type, each of these draws the two parts independently.

/// Every bit pattern equally likely.
Host random_bits(DType dtype, const Shape& shape, std::uint64_t seed);

/// Uniform between `low` and `high`, then converted.
Host uniform_data(DType dtype, const Shape& shape, std::uint64_t seed, double low = -1,
                  double high = 1);

/// Floating values of wide exponent range that cancel in shuffled pairs along the last axis, so
/// that even a compensated sum is all rounding error and changes with its order.
Host cancelling_data(DType dtype, const Shape& shape, std::uint64_t seed);

/// A vector of the values at which operations change behaviour: zeros, extremes, subnormals, ties,
/// shift counts, infinities, and NaNs with payloads. Complex ones are all pairs of some of them.
Host special_values(DType dtype);
/// Each element is one of those.
Host special_data(DType dtype, const Shape& shape, std::uint64_t seed);

}  // namespace ingot::test
