// Arrays held by the test itself, and number formats written without any of Ingot's code.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "ingot/array.hpp"

namespace ingot::test {

inline constexpr std::array all_types{boolean, i8,  i16, i32,  i64, u8, u16,
                                      u32,     u64, f16, bf16, f32, f64};
inline constexpr std::array integer_types{i8, i16, i32, i64, u8, u16, u32, u64};
inline constexpr std::array floating_types{f16, bf16, f32, f64};

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// One element's representation, with zeros above its width.
using Bits = std::uint64_t;

/// The layout of a floating type.
struct Format {
  int precision;     // significant bits, counting the hidden one
  int max_exponent;  // the largest finite value is just below 2^(max_exponent + 1)

  int min_exponent() const { return 1 - max_exponent; }
};
Format format_of(DType type);

/// Every bit of the type's width, and the highest of them.
Bits all_bits(DType type);
Bits sign_bit(DType type);

/// An element's exact value: `long double` holds every value of every type.
long double decode(DType type, Bits bits);

/// Rounds once to nearest even, or truncates and saturates. NaN gives the canonical NaN, or 0.
Bits encode(DType type, long double value);

/// The element as "1.5 (0x3e00)".
std::string describe(DType type, Bits bits);

dim_t count_of(const Shape& shape);

/// An array in row-major order.
struct Host {
  DType dtype = f32;
  Shape shape;
  std::vector<Bits> bits;

  dim_t size() const { return static_cast<dim_t>(bits.size()); }
  Bits operator[](dim_t i) const { return bits[static_cast<std::size_t>(i)]; }
  Bits& operator[](dim_t i) { return bits[static_cast<std::size_t>(i)]; }
  long double value(dim_t i) const { return decode(dtype, (*this)[i]); }
};

/// The values, each passed through `encode`.
Host host_of(DType dtype, const Shape& shape, const std::vector<long double>& values);
Host host_of(DType dtype, const std::vector<long double>& values);

/// A stored array with the same bits, and the bits of an array.
Array to_array(const Host& host);
Host to_host(const Array& a);

/// The same bits in borrowed memory, `step` elements apart.
Array borrowed(const Host& host, dim_t step);

/// A stored array of the values, in any type.
Array array_of(DType dtype, const std::vector<long double>& values);

}  // namespace ingot::test
