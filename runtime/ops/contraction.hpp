// What all products share: their types, and the way from two arrays to a node.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ingot/array.hpp"

namespace ingot::ops {

struct ProductTypes {
  /// What the operands are converted to.
  DType input;
  DType result;

  /// The type of a partial result, which is not rounded to f16 or bf16.
  DType unrounded() const;
};

/// For operands that promote to `promoted`, and the user's `.dtype`.
ProductTypes product_types(std::string_view operation, DType promoted, std::optional<DType> asked);

/// An axis of a product's terms, with its steps through the row-major positions of each operand.
struct ProductAxis {
  dim_t extent;
  dim_t left;
  dim_t right;
};

struct ProductAxes {
  /// Those of the result.
  std::vector<ProductAxis> kept;
  /// Those that are summed, in row-major order. With none, the terms are plain products.
  std::vector<ProductAxis> summed;
};

/// The steps along the axes of `a`, which are 0 where it may broadcast.
Shape steps_of(const Array& a);

/// The sums of the products of `left` and `right`, of which only views are taken.
Array contract(std::string_view operation, const Array& left, const Array& right,
               const ProductAxes& axes, ProductTypes types);
/// The same in the type that both promote to, or the user's.
Array contract(std::string_view operation, const Array& left, const Array& right,
               const ProductAxes& axes, std::optional<DType> asked = {});

}  // namespace ingot::ops
