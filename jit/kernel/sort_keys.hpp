// The order of elements, as signed integers. The two zeros have one key, and every NaN has the
// greatest.
#pragma once

#include "jit/ir/builder.hpp"

namespace ingot::jit {

/// The bits that tell an element of one type from its key.
struct KeyFormat {
  /// An integer's key is its value with these bits inverted.
  std::int64_t flip = 0;
  /// A floating key is the magnitude, negated if the sign bit differs from `descending`. These are
  /// 0 for other types.
  std::int64_t sign = 0;
  std::int64_t infinity = 0;
  /// The NaN that arithmetic gives.
  std::int64_t nan = 0;
  bool descending = false;
};

KeyFormat key_format(DType dtype, bool descending);

/// Of an element as it is stored. It is an i64 for elements of 64 bits, and else an i32.
ir::Value sort_key(ir::Value stored, DType dtype, bool descending);

}  // namespace ingot::jit
