// How a value is computed from its operands.
#pragma once

#include <cstdint>

#include "runtime/graph/operation.hpp"
#include "runtime/graph/strided.hpp"

namespace ingot::primitives {
class Primitive;
}

namespace ingot::graph {

/// Only the results of loops have more.
inline constexpr std::size_t max_operands = 8;

/// All but the first and the last can be fused into the kernels that read them.
enum class Kind : std::uint8_t {
  stored,
  /// Its elements are never read.
  undefined,
  /// An argument of a function that is being traced. No function has one as a value.
  placeholder,
  constant,
  /// Each element's row-major position.
  positions,
  elementwise,
  view,
  gather,
  /// The result of a kernel of its own.
  primitive,
};

class Body;

/// It has no padding, so that equal recipes have equal bytes.
struct Recipe {
  const primitives::Primitive* primitive = nullptr;
  /// The Operation of an element-wise value, or what tells a primitive what to compute: a constant,
  /// or the value's Body.
  const void* operation = nullptr;
  /// A primitive's inner axes, one bit each, or the axis of a gather along one.
  std::uint32_t axes = 0;
  Kind kind = Kind::undefined;
  /// Of a constant's word.
  DType word_dtype{};
  /// Which of its body's results it is.
  std::uint8_t result = 0;
  /// Whether it writes one more part into an array that is being assembled.
  bool assembles = false;
};

}  // namespace ingot::graph
