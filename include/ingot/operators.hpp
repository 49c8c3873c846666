// Operators, each of which is the element-wise function of the same meaning.
#pragma once

#include "ingot/elementwise.hpp"

namespace ingot {

/// `/` is true division, `%` takes the divisor's sign, and `&&` and `||` do not short-circuit.
[[nodiscard]] inline Array operator+(const Operand& a, const Operand& b) { return add(a, b); }
[[nodiscard]] inline Array operator-(const Operand& a, const Operand& b) { return subtract(a, b); }
[[nodiscard]] inline Array operator*(const Operand& a, const Operand& b) { return multiply(a, b); }
[[nodiscard]] inline Array operator/(const Operand& a, const Operand& b) { return divide(a, b); }
[[nodiscard]] inline Array operator%(const Operand& a, const Operand& b) { return remainder(a, b); }
[[nodiscard]] inline Array operator&(const Operand& a, const Operand& b) {
  return bitwise_and(a, b);
}
[[nodiscard]] inline Array operator|(const Operand& a, const Operand& b) {
  return bitwise_or(a, b);
}
[[nodiscard]] inline Array operator^(const Operand& a, const Operand& b) {
  return bitwise_xor(a, b);
}
[[nodiscard]] inline Array operator<<(const Operand& a, const Operand& b) {
  return bitwise_left_shift(a, b);
}
[[nodiscard]] inline Array operator>>(const Operand& a, const Operand& b) {
  return bitwise_right_shift(a, b);
}
[[nodiscard]] inline Array operator&&(const Operand& a, const Operand& b) {
  return logical_and(a, b);
}
[[nodiscard]] inline Array operator||(const Operand& a, const Operand& b) {
  return logical_or(a, b);
}
[[nodiscard]] inline Array operator==(const Operand& a, const Operand& b) { return equal(a, b); }
[[nodiscard]] inline Array operator!=(const Operand& a, const Operand& b) {
  return not_equal(a, b);
}
[[nodiscard]] inline Array operator<(const Operand& a, const Operand& b) { return less(a, b); }
[[nodiscard]] inline Array operator<=(const Operand& a, const Operand& b) {
  return less_equal(a, b);
}
[[nodiscard]] inline Array operator>(const Operand& a, const Operand& b) { return greater(a, b); }
[[nodiscard]] inline Array operator>=(const Operand& a, const Operand& b) {
  return greater_equal(a, b);
}

/// `positive`, `negative`, `bitwise_invert` and `logical_not`.
[[nodiscard]] inline Array operator+(const Array& a) { return positive(a); }
[[nodiscard]] inline Array operator-(const Array& a) { return negative(a); }
[[nodiscard]] inline Array operator~(const Array& a) { return bitwise_invert(a); }
[[nodiscard]] inline Array operator!(const Array& a) { return logical_not(a); }

}  // namespace ingot
