// The type of a result of more than two arrays.
#pragma once

#include <cstdint>

#include "ingot/dtype.hpp"

namespace ingot::ops {

/// Promotes any number of types at once, so that their order plays no part. Folding `result_type`
/// would not do: f32 holds both i8 and u16, but not the i32 that those two give.
class Promotion {
 public:
  void add(DType dtype) { types_ |= 1U << static_cast<unsigned>(dtype); }
  bool empty() const { return types_ == 0; }
  /// As NumPy's `result_type`.
  DType result() const;

 private:
  std::uint32_t types_ = 0;
};

}  // namespace ingot::ops
