// The memory that Ingot and the other contenders all read, so that none has better pages.
#pragma once

#include <cstdlib>
#include <memory>
#include <vector>

#include "ingot/array.hpp"

namespace ingot::bench {

/// Row-major f32 or f64 elements in huge pages, where the system gives them.
class Grid {
 public:
  /// Filled with zeros.
  Grid(const Shape& shape, DType dtype);
  /// Multiples of 2^-23 that are uniform in [0.5, 1.5), and a function of the seed alone.
  static Grid uniform(const Shape& shape, DType dtype, std::uint64_t seed);

  const Shape& shape() const { return shape_; }
  DType dtype() const { return dtype_; }
  dim_t size() const { return size_; }
  dim_t bytes() const { return size_ * size_of(dtype_); }
  template <class T>
  T* data() const {
    return static_cast<T*>(data_);
  }
  double operator[](dim_t i) const { return dtype_ == f32 ? data<float>()[i] : data<double>()[i]; }
  /// The same memory if the default device is the CPU.
  Array array() const;

 private:
  Shape shape_;
  DType dtype_;
  dim_t size_;
  std::unique_ptr<char, decltype(&std::free)> block_{nullptr, std::free};
  void* data_;
};

using Grids = std::vector<Grid>;

}  // namespace ingot::bench
