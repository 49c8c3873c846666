// A C++ number in an expression.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "ingot/dtype.hpp"

namespace ingot {
namespace detail {
struct Internals;
}  // namespace detail

/// Holds a real or complex number unrounded; kernels convert it, so the caller's modes play no
/// part.
class Scalar {
 public:
  /// Implicit, so that a number can be passed as it is.
  template <class T>
    requires std::is_arithmetic_v<T>
  constexpr Scalar(T value) {
    if constexpr (std::is_same_v<T, float>) {
      dtype_ = f32;
      bits_ = std::bit_cast<std::uint32_t>(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      dtype_ = f64;
      bits_ = std::bit_cast<std::uint64_t>(static_cast<double>(value));
    } else {
      bits_ = static_cast<std::uint64_t>(+value);
      const bool exceeds_i64 = std::is_unsigned_v<T> && (bits_ >> 63) != 0;
      dtype_ = exceeds_i64 ? u64 : i64;
      if (std::is_same_v<T, bool>) dtype_ = boolean;
    }
  }

  /// The same for `std::complex`.
  template <detail::ComplexNumber T>
  constexpr Scalar(T value)
      : dtype_(dtype_of<T>),
        bits_(Scalar(value.real()).bits_),
        imag_bits_(Scalar(value.imag()).bits_) {}

  /// `boolean`, `f32`, `f64`, `c64`, `c128`, `i64`, or `u64` for an integer above the range of
  /// `i64`.
  [[nodiscard]] constexpr DType dtype() const { return dtype_; }
  /// The value's representation in that type, or that of each of its parts.
  [[nodiscard]] constexpr std::uint64_t bits() const { return bits_; }
  [[nodiscard]] constexpr std::uint64_t imag_bits() const { return imag_bits_; }

 private:
  friend struct detail::Internals;

  DType dtype_{};
  // Not 0 if it stands for an argument of a function that is being traced.
  std::uint32_t symbol_ = 0;
  std::uint64_t bits_ = 0;
  std::uint64_t imag_bits_ = 0;
};

}  // namespace ingot
