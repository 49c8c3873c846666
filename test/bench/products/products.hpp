// The matrix products: each as a user would write it, with a plain formula that checks its result.
#pragma once

#include <functional>
#include <numeric>
#include <string>

#include "test/bench/grid.hpp"

namespace ingot::bench {

/// One element of a result, far more accurate than f64.
struct Reference {
  long double value = 0;
  /// The sum of its terms' magnitudes, to which any order's error is bounded in proportion.
  long double magnitude = 0;
};

struct Product {
  std::string name;
  /// "numpy" or "torch", and the formula's name in this folder's Python file for it.
  std::string peer;
  std::string formula;
  /// The inputs as they are stored.
  std::vector<Shape> inputs;
  Shape result;
  /// How many terms each element of the result has.
  dim_t terms;
  std::function<Array(const std::vector<Array>& in)> build;
  /// The element at a row-major position, computed without Ingot.
  std::function<Reference(const Grids& in, dim_t position)> expected;
  /// If so, the shapes above end in an axis of the two parts. `build` sees complex arrays instead.
  bool is_complex = false;

  dim_t results() const {
    return std::reduce(result.begin(), result.end(), dim_t{1}, std::multiplies{});
  }
};

const std::vector<Product>& products();

}  // namespace ingot::bench
