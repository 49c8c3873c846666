// What each pure instruction computes, on one lane. Every executor must agree with this file.
//
// Integers are held unsigned so that they wrap, and a mask is a std::uint8_t that is 0 or 1.
#pragma once

#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "jit/ir/program.hpp"

namespace ingot::ir {

using MaskLane = std::uint8_t;

template <class T>
constexpr auto as_signed(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_signed_t<T>>(value);
  } else {
    return value;
  }
}

template <Op op, class T>
[[gnu::always_inline]] inline T apply(T a) {
  if constexpr (op == Op::sqrt) return std::sqrt(a);
  if constexpr (op == Op::neg) return -a;
  if constexpr (op == Op::abs) return std::fabs(a);
  if constexpr (op == Op::floor) return std::floor(a);
  if constexpr (op == Op::ceil) return std::ceil(a);
  if constexpr (op == Op::trunc) return std::trunc(a);
  if constexpr (op == Op::rint) return std::rint(a);
}

template <Op op, class T>
[[gnu::always_inline]] inline auto apply(T a, T b) {
  [[maybe_unused]] constexpr unsigned last_bit = sizeof(T) * 8 - 1;
  if constexpr (op == Op::add) return T(a + b);
  if constexpr (op == Op::sub) return T(a - b);
  if constexpr (op == Op::mul) return T(a * b);
  if constexpr (op == Op::min) return as_signed(a) < as_signed(b) ? a : b;
  if constexpr (op == Op::max) return as_signed(a) > as_signed(b) ? a : b;
  if constexpr (op == Op::div) return T(as_signed(a) / as_signed(b));
  if constexpr (op == Op::div_u) return T(a / b);
  if constexpr (op == Op::mul_wide) return T((a & 0xFFFFFFFF) * (b & 0xFFFFFFFF));
  if constexpr (op == Op::bit_and) return T(a & b);
  if constexpr (op == Op::bit_or) return T(a | b);
  if constexpr (op == Op::bit_xor) return T(a ^ b);
  if constexpr (op == Op::shl) return T(a << (b & last_bit));
  if constexpr (op == Op::shr_s) return T(as_signed(a) >> (b & last_bit));
  if constexpr (op == Op::shr_u) return T(a >> (b & last_bit));
  if constexpr (op == Op::eq) return MaskLane(a == b);
  if constexpr (op == Op::ne) return MaskLane(a != b);
  if constexpr (op == Op::lt) return MaskLane(as_signed(a) < as_signed(b));
  if constexpr (op == Op::le) return MaskLane(as_signed(a) <= as_signed(b));
}

template <class To, class From>
[[gnu::always_inline]] inline To apply_convert(From a) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    // Out of range the IR allows any value, but C++ allows no conversion.
    using Signed = std::make_signed_t<To>;
    constexpr auto lowest = static_cast<From>(std::numeric_limits<Signed>::min());
    return static_cast<To>(static_cast<Signed>(a > lowest && a < -lowest ? a : lowest));
  } else {
    return static_cast<To>(as_signed(a));
  }
}

}  // namespace ingot::ir
