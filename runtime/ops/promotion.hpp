// The type of a result of more than two arrays.
#pragma once

#include <cstdint>

#include "ingot/dtype.hpp"

namespace ingot::ops {

/// Promotes any number of types at once, so that their order plays no part. Folding `result_type`
/// would not do: f32 holds both i8 and u16, but not the i32 that those two give.
class Promotion {
 public:
  void add(DType dtype);
  bool empty() const { return empty_; }
  /// The first type, by kind and size, that holds all those added, or else f64 or c128. This is
  /// NumPy's `result_type`.
  DType result() const;

 private:
  std::uint32_t holders_ = ~std::uint32_t{0};  // the set of types that hold all so far
  bool empty_ = true;
};

/// The type of two C++ numbers together. Unlike arrays they never give a third type: floating wins
/// over integer, then the larger size, then u64 over i64, which a Scalar has only if it needs it.
/// If either is complex, that goes for their parts.
DType common_scalar_type(DType a, DType b);

/// NumPy converts unasked only to a type whose kind ranks no lower.
constexpr int kind_rank(DType dtype) {
  if (is_complex(dtype)) return 4;
  if (is_floating(dtype)) return 3;
  if (is_signed_integer(dtype)) return 2;
  return is_unsigned_integer(dtype) ? 1 : 0;
}

}  // namespace ingot::ops
