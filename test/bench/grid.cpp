#include "test/bench/grid.hpp"

#include <sys/mman.h>

#include <functional>
#include <new>
#include <numeric>

#include "jit/support/integers.hpp"

namespace ingot::bench {

Grid::Grid(const Shape& shape)
    : shape_(shape), size_(std::reduce(shape.begin(), shape.end(), dim_t{1}, std::multiplies{})) {
  constexpr dim_t huge_page = 2 << 20;
  const std::size_t bytes = as_size(round_up(size_ * size_of(f32), huge_page));
  data_.reset(static_cast<float*>(std::aligned_alloc(huge_page, bytes)));
  if (!data_) throw std::bad_alloc();
  madvise(data(), bytes, MADV_HUGEPAGE);
}

Grid Grid::uniform(const Shape& shape, std::uint64_t seed) {
  Grid grid(shape);
  // The high bits of a linear congruential generator, as a multiple of 2^-23, which adds exactly.
  std::uint64_t state = seed * 0x9E3779B97F4A7C15;
  for (float& value : std::span(grid.data(), as_size(grid.size()))) {
    state = state * 6364136223846793005 + 1442695040888963407;
    value = 0.5F + static_cast<float>(static_cast<int>(state >> 41)) * 0x1p-23F;
  }
  return grid;
}

}  // namespace ingot::bench
