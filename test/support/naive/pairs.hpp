// The compensated pairs of docs/numerics.md, and the tree in which they merge.
#pragma once

#include <cmath>
#include <vector>

#include "test/support/exact.hpp"

namespace ingot::test::naive {

template <class T>
struct Pair {
  T sum = 0;
  T error = 0;

  static Pair two_sum(T a, T b) {
    const T s = a + b;
    const T from_b = s - a;
    return {s, (a - (s - from_b)) + (b - from_b)};
  }
  void add(DType type, Bits element) {
    const Pair next = two_sum(sum, static_cast<T>(decode(type, element)));
    *this = {next.sum, error + next.error};
  }
  Pair merged(Pair other) const {
    const Pair next = two_sum(sum, other.sum);
    return {next.sum, (error + other.error) + next.error};
  }
  Bits rounded(DType type) const {
    if (error == 0 || !std::isfinite(sum) || !std::isfinite(error)) return encode(type, sum);
    if (size_of(type) == sizeof(T)) return encode(type, sum + error);
    return (Exact(sum, 320) + Exact(error, 64)).rounded(type);
  }
};

/// Neighbours merge, and an odd one moves up unchanged.
template <class T>
std::vector<Pair<T>> next_level(const std::vector<Pair<T>>& level) {
  std::vector<Pair<T>> above;
  for (std::size_t i = 0; i < level.size(); i += 2) {
    above.push_back(i + 1 < level.size() ? level[i].merged(level[i + 1]) : level[i]);
  }
  return above;
}

}  // namespace ingot::test::naive
