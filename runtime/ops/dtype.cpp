#include "ingot/dtype.hpp"

#include <algorithm>
#include <bit>
#include <ostream>

#include "runtime/ops/promotion.hpp"

namespace ingot {
namespace {

DType signed_of_size(dim_t bytes) {
  switch (bytes) {
    case 2: return i16;
    case 4: return i32;
    case 8: return i64;
    default: return f64;
  }
}

}  // namespace

DType result_type(DType a, DType b) {
  // DType lists booleans, signed, unsigned and floating types in that order, each by size.
  if (a > b) std::swap(a, b);
  if (a == b || a == boolean) return b;
  if (is_floating(a)) return std::max(b, f32);
  if (is_floating(b)) {
    if (size_of(a) == 1) return b;
    return size_of(a) == 2 ? std::max(b, f32) : f64;
  }
  if (is_signed_integer(a) == is_signed_integer(b)) return b;
  return size_of(a) > size_of(b) ? a : signed_of_size(2 * size_of(b));
}

// From the last type down, so that integers meet a floating type before they meet each other.
DType ops::Promotion::result() const {
  DType promoted = boolean;
  for (std::uint32_t left = types_; left != 0; left -= std::bit_floor(left)) {
    promoted = result_type(promoted, static_cast<DType>(std::bit_width(left) - 1));
  }
  return promoted;
}

std::ostream& operator<<(std::ostream& out, DType type) { return out << name_of(type); }

}  // namespace ingot
