#include "test/support/factors.hpp"

#include <cmath>

#include "test/support/data.hpp"

namespace ingot::test {
namespace {

// Runs of terms are scaled by up to 2^reach either way. Those without a partner are the smallest.
Factors cancelling_runs(DType dtype, const Shape& left, const Shape& right, dim_t run,
                        dim_t reach) {
  Factors x{uniform_data(dtype, left, 1), uniform_data(dtype, right, 2)};
  const dim_t k = left[-1], n = right.size() > 1 ? right[-1] : 1;
  std::vector<dim_t> starts;
  for (dim_t start = 0; start + run <= k; start += run) starts.push_back(start);
  Dice dice(3);
  for (auto last = starts.end(); last - starts.begin() > 1; --last)
    std::swap(last[-1], starts.begin()[dice.below(last - starts.begin())]);

  const auto scale = [&](dim_t first, dim_t past, dim_t exponent) {
    for (dim_t row = 0; row < x.a.size(); row += k) {
      for (dim_t i = row + first; i < row + past; ++i)
        x.a[i] = encode(dtype, std::ldexp(x.a.value(i), static_cast<int>(exponent)));
    }
  };
  for (std::size_t pair = 0; pair + 1 < starts.size(); pair += 2) {
    const dim_t from = starts[pair], to = starts[pair + 1];
    scale(from, from + run, dice.between(-reach, reach));
    for (dim_t row = 0; row < x.a.size(); row += k) {
      for (dim_t i = 0; i < run; ++i) x.a[row + to + i] = x.a[row + from + i] ^ sign_bit(dtype);
    }
    for (dim_t matrix = 0; matrix < x.b.size(); matrix += k * n) {
      for (dim_t i = 0; i < run * n; ++i) x.b[matrix + to * n + i] = x.b[matrix + from * n + i];
    }
  }
  if (starts.size() % 2 == 1) scale(starts.back(), starts.back() + run, -reach);
  scale(k - k % run, k, -reach);
  return x;
}

}  // namespace

Factors cancelling_terms(DType dtype, const Shape& a, const Shape& b) {
  if (is_floating(dtype)) return cancelling_runs(dtype, a, b, 1, 5);
  return {random_bits(dtype, a, 1), random_bits(dtype, b, 2)};
}

Factors cancelling_blocks(DType dtype, const Shape& a, const Shape& b) {
  return cancelling_runs(dtype, a, b, 1024, dtype == f64 ? 100 : 40);
}

}  // namespace ingot::test
