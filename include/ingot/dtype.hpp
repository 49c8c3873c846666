// Element types, and their relation to C++ types.
#pragma once

#include <complex>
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
  f64,
  c64,
  c128
};
/// Lets `ingot::DType::f32` be written `ingot::f32`.
using enum DType;

namespace detail {

// In the order of promotion: no type holds the values of a later kind.
enum class TypeKind : std::uint8_t { boolean, unsigned_integer, signed_integer, floating, complex };

struct TypeInfo {
  DType type;
  std::string_view name;
  TypeKind kind;
  dim_t bytes;
  // An element is `components` values of the type `component`, side by side.
  DType component;
  int components;
  // As in std::numeric_limits: the binary digits of a component, and the power of two that bounds
  // its magnitude.
  int digits;
  int max_exponent;
};

// One row for each DType, at the index of its value.
inline constexpr TypeInfo type_table[] = {
    {boolean, "boolean", TypeKind::boolean, 1, boolean, 1, 1, 1},
    {i8, "i8", TypeKind::signed_integer, 1, i8, 1, 7, 7},
    {i16, "i16", TypeKind::signed_integer, 2, i16, 1, 15, 15},
    {i32, "i32", TypeKind::signed_integer, 4, i32, 1, 31, 31},
    {i64, "i64", TypeKind::signed_integer, 8, i64, 1, 63, 63},
    {u8, "u8", TypeKind::unsigned_integer, 1, u8, 1, 8, 8},
    {u16, "u16", TypeKind::unsigned_integer, 2, u16, 1, 16, 16},
    {u32, "u32", TypeKind::unsigned_integer, 4, u32, 1, 32, 32},
    {u64, "u64", TypeKind::unsigned_integer, 8, u64, 1, 64, 64},
    {f16, "f16", TypeKind::floating, 2, f16, 1, 11, 16},
    {bf16, "bf16", TypeKind::floating, 2, bf16, 1, 8, 128},
    {f32, "f32", TypeKind::floating, 4, f32, 1, 24, 128},
    {f64, "f64", TypeKind::floating, 8, f64, 1, 53, 1024},
    {c64, "c64", TypeKind::complex, 8, f32, 2, 24, 128},
    {c128, "c128", TypeKind::complex, 16, f64, 2, 53, 1024},
};

constexpr const TypeInfo& info_of(DType type) { return type_table[static_cast<int>(type)]; }
constexpr TypeKind kind_of(DType type) { return info_of(type).kind; }

// The first such type. Does not compile if there is none.
consteval DType type_with(TypeKind kind, dim_t bytes) {
  const TypeInfo* row = type_table;
  while (row->kind != kind || row->bytes != bytes) ++row;
  return row->type;
}

template <class T>
concept ComplexNumber =
    std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;
template <class T>
concept Number = std::is_arithmetic_v<T> || ComplexNumber<T>;

}  // namespace detail

/// True for f16, bf16, f32 and f64.
[[nodiscard]] constexpr bool is_floating(DType type) {
  return detail::kind_of(type) == detail::TypeKind::floating;
}
/// True for c64 and c128.
[[nodiscard]] constexpr bool is_complex(DType type) {
  return detail::kind_of(type) == detail::TypeKind::complex;
}
/// True for i8 to i64.
[[nodiscard]] constexpr bool is_signed_integer(DType type) {
  return detail::kind_of(type) == detail::TypeKind::signed_integer;
}
/// True for u8 to u64.
[[nodiscard]] constexpr bool is_unsigned_integer(DType type) {
  return detail::kind_of(type) == detail::TypeKind::unsigned_integer;
}
/// True for signed and unsigned integers, but not for `boolean`.
[[nodiscard]] constexpr bool is_integer(DType type) {
  return is_signed_integer(type) || is_unsigned_integer(type);
}

/// f32 for c64 and f64 for c128. Any other type is its own.
[[nodiscard]] constexpr DType real_type(DType type) { return detail::info_of(type).component; }
/// c64 if that holds every value of the type, and else c128.
[[nodiscard]] constexpr DType complex_type(DType type) {
  return detail::info_of(type).digits <= detail::info_of(c64).digits ? c64 : c128;
}

/// The bytes that one element takes.
[[nodiscard]] constexpr dim_t size_of(DType type) { return detail::info_of(type).bytes; }

/// The type's name as it is spelled in code, such as "f32".
[[nodiscard]] constexpr std::string_view name_of(DType type) { return detail::info_of(type).name; }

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
concept Element = (std::is_integral_v<T> && sizeof(T) <= 8) || std::is_same_v<T, float> ||
                  std::is_same_v<T, double> || std::is_same_v<T, float16> ||
                  std::is_same_v<T, bfloat16> || detail::ComplexNumber<T>;

/// The element type that matches the C++ type `T`.
template <Element T>
inline constexpr DType dtype_of = [] {
  if constexpr (std::is_same_v<T, bool>) {
    return boolean;
  } else if constexpr (std::is_same_v<T, float16>) {
    return f16;
  } else if constexpr (std::is_same_v<T, bfloat16>) {
    return bf16;
  } else if constexpr (detail::ComplexNumber<T>) {
    return detail::type_with(detail::TypeKind::complex, sizeof(T));
  } else if constexpr (std::is_floating_point_v<T>) {
    return detail::type_with(detail::TypeKind::floating, sizeof(T));
  } else if constexpr (std::is_signed_v<T>) {
    return detail::type_with(detail::TypeKind::signed_integer, sizeof(T));
  } else {
    return detail::type_with(detail::TypeKind::unsigned_integer, sizeof(T));
  }
}();

}  // namespace ingot
