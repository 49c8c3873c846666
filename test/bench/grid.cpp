#include "test/bench/grid.hpp"

#include <sys/mman.h>

#include <cstring>
#include <functional>
#include <new>
#include <numeric>

#include "ingot/data.hpp"
#include "ingot/eval.hpp"
#include "jit/support/integers.hpp"

namespace ingot::bench {
namespace {

// The high bits of a linear congruential generator.
template <class T>
void fill_uniform(const Grid& grid, std::uint64_t seed) {
  std::uint64_t state = seed * 0x9E3779B97F4A7C15;
  for (T& value : std::span(grid.data<T>(), as_size(grid.size()))) {
    state = state * 6364136223846793005 + 1442695040888963407;
    value = 0.5F + static_cast<float>(static_cast<int>(state >> 41)) * 0x1p-23F;
  }
}

}  // namespace

Grid::Grid(const Shape& shape, DType dtype)
    : shape_(shape),
      dtype_(dtype),
      size_(std::reduce(shape.begin(), shape.end(), dim_t{1}, std::multiplies{})) {
  constexpr dim_t huge_page = 2 << 20;
  // Arrays that all start on a huge page compete for the same cache sets.
  static dim_t made = 0;
  const dim_t stagger = made++ % 8 * (4096 + 512);
  const std::size_t length = as_size(round_up(stagger + bytes(), huge_page));
  block_.reset(static_cast<char*>(std::aligned_alloc(huge_page, length)));
  if (!block_) throw std::bad_alloc();
  madvise(block_.get(), length, MADV_HUGEPAGE);
  data_ = std::memset(block_.get() + stagger, 0, as_size(bytes()));
}

Grid Grid::uniform(const Shape& shape, DType dtype, std::uint64_t seed) {
  Grid grid(shape, dtype);
  (dtype == f32 ? fill_uniform<float> : fill_uniform<double>)(grid, seed);
  return grid;
}

Array Grid::array() const {
  const Array borrowed = dtype_ == f32 ? borrow(std::span(data<float>(), as_size(size_)), shape_)
                                       : borrow(std::span(data<double>(), as_size(size_)), shape_);
  return eval(borrowed.to(default_device()));
}

}  // namespace ingot::bench
