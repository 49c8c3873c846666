// The memory that Ingot and the hand-written loops both read, so that neither has better pages.
#pragma once

#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "ingot/shape.hpp"

namespace ingot::bench {

/// Row-major floats in huge pages, where the system gives them.
class Grid {
 public:
  /// Not initialised.
  explicit Grid(const Shape& shape);
  /// Uniform in [0.5, 1.5), and a function of the seed alone.
  static Grid uniform(const Shape& shape, std::uint64_t seed);

  const Shape& shape() const { return shape_; }
  dim_t size() const { return size_; }
  float* data() const { return data_.get(); }
  std::span<const float> values() const { return {data(), static_cast<std::size_t>(size_)}; }
  /// Widened, for the reference formulas.
  double operator[](dim_t i) const { return data()[i]; }

 private:
  Shape shape_;
  dim_t size_;
  std::unique_ptr<float, decltype(&std::free)> data_{nullptr, std::free};
};

using Grids = std::vector<Grid>;

}  // namespace ingot::bench
