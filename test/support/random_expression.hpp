// Random expressions of a wanted shape, over a program's variables.
#pragma once

#include <string>
#include <vector>

#include "test/support/data.hpp"

namespace ingot::test {

/// An expression as Ingot holds it, as the naive evaluator computed it, and as C++.
struct Twin {
  Array array;
  Host host;
  std::string code;
};

/// How a program's data gets in and its results get out, and those functions' names.
struct Route {
  Array (*in)(const Host&) = to_array;
  Host (*out)(const Array&) = to_host;
  const char* in_name = "to_array";
  const char* out_name = "to_host";
};

std::string code_of(const Shape& shape);
std::string code_of(const std::vector<Index>& indices);

class RandomExpressions {
 public:
  RandomExpressions(std::uint64_t seed, dim_t size) : dice(seed), size_(size) {}

  /// Of rank 0 to 4, with extents around vector widths and block lengths.
  Shape any_shape();
  /// Indices that are valid for `shape`.
  std::vector<Index> any_slice(const Shape& shape);
  /// A shape that broadcasts to `shape`, and often is it.
  Shape broadcastable(const Shape& shape);
  Twin expression(const Shape& shape, int depth);

  Dice dice;
  std::vector<Twin> variables;
  Route route;

 private:
  dim_t any_extent(dim_t most);
  DType any_type();
  Index range_within(dim_t length, dim_t extent);
  Shape shuffled_axes(dim_t rank);

  Twin leaf(const Shape& shape);
  Twin fresh(const Shape& shape);
  Twin window(const Twin& source, const Shape& shape);
  Twin unary(const Twin& a);
  Twin binary(const Twin& a, const Twin& b);
  Twin with_number(const Twin& a);
  Twin selection(const Shape& shape, int depth);
  Twin permuted(const Shape& shape, int depth);
  Twin reshaped(const Shape& shape, int depth);
  Twin sliced(const Shape& shape, int depth);
  Twin diagonal_of(const Shape& shape, int depth);
  Twin reduced(const Shape& shape, int depth);
  Twin normalised(const Twin& a);
  Twin reduce(const Twin& a, const Shape& axes, bool keepdims);
  Twin scanned(const Twin& a);

  dim_t size_;
  DType usual_type_ = dice.pick(std::array{f32, f32, f32, f64, f64, i32, i64, f16, bf16, u8});
};

}  // namespace ingot::test
