// Element types, and their relation to C++ types.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

#include "ingot/export.hpp"

namespace ingot {

/// Every size, stride, index and count.
using dim_t = std::int64_t;

/// The type of an array's elements.
enum class DType : std::uint8_t {
  boolean,
  i8,
  i16,
  i32,
  i64,
  u8,
  u16,
  u32,
  u64,
  f16,
  bf16,
  f32,
  f64
};
/// Lets `ingot::DType::f32` be written `ingot::f32`.
using enum DType;

/// True for f16, bf16, f32 and f64.
[[nodiscard]] constexpr bool is_floating(DType type) { return type >= f16; }
/// True for i8 to i64.
[[nodiscard]] constexpr bool is_signed_integer(DType type) { return type >= i8 && type <= i64; }
/// True for u8 to u64.
[[nodiscard]] constexpr bool is_unsigned_integer(DType type) { return type >= u8 && type <= u64; }
/// True for signed and unsigned integers, but not for `boolean`.
[[nodiscard]] constexpr bool is_integer(DType type) { return type >= i8 && type <= u64; }

/// The bytes that one element takes.
[[nodiscard]] constexpr dim_t size_of(DType type) {
  switch (type) {
    case boolean:
    case i8:
    case u8: return 1;
    case i16:
    case u16:
    case f16:
    case bf16: return 2;
    case i32:
    case u32:
    case f32: return 4;
    default: return 8;
  }
}

/// The type's name as it is spelled in code, such as "f32".
[[nodiscard]] constexpr std::string_view name_of(DType type) {
  constexpr std::string_view names[] = {"boolean", "i8",  "i16", "i32",  "i64", "u8", "u16",
                                        "u32",     "u64", "f16", "bf16", "f32", "f64"};
  return names[static_cast<int>(type)];
}

/// The type that arithmetic on arrays of types `a` and `b` gives.
[[nodiscard]] INGOT_API DType result_type(DType a, DType b);

/// Writes the type's name.
INGOT_API std::ostream& operator<<(std::ostream& out, DType type);

/// The bits of one f16 element, for moving data in and out.
struct float16 {
  std::uint16_t bits;
};

/// The bits of one bf16 element, for moving data in and out.
struct bfloat16 {
  std::uint16_t bits;
};

/// A C++ type that an array's elements can be read from or written to.
template <class T>
concept Element =
    (std::is_integral_v<T> && sizeof(T) <= 8) || std::is_same_v<T, float> ||
    std::is_same_v<T, double> || std::is_same_v<T, float16> || std::is_same_v<T, bfloat16>;

/// The element type that matches the C++ type `T`.
template <Element T>
inline constexpr DType dtype_of = [] {
  if constexpr (std::is_same_v<T, bool>) {
    return boolean;
  } else if constexpr (std::is_same_v<T, float16>) {
    return f16;
  } else if constexpr (std::is_same_v<T, bfloat16>) {
    return bf16;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? f32 : f64;
  } else {
    constexpr int log_size = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
    return static_cast<DType>(static_cast<int>(std::is_signed_v<T> ? i8 : u8) + log_size);
  }
}();

}  // namespace ingot
