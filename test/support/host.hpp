// Arrays held by the test itself, and number formats written without any of Ingot's code.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "ingot/array.hpp"

namespace ingot::test {

inline constexpr std::array real_types{boolean, i8,  i16, i32,  i64, u8, u16,
                                       u32,     u64, f16, bf16, f32, f64};
inline constexpr std::array complex_types{c64, c128};
inline constexpr std::array all_types{boolean, i8,  i16,  i32, i64, u8,  u16, u32,
                                      u64,     f16, bf16, f32, f64, c64, c128};
inline constexpr std::array integer_types{i8, i16, i32, i64, u8, u16, u32, u64};
inline constexpr std::array floating_types{f16, bf16, f32, f64};

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The representation of a real element or of one part of a complex one, with zeros above its
/// width. To the functions that take or give these, a complex type stands for that of its parts.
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
  /// Of the elements, or of their real parts.
  std::vector<Bits> bits;
  /// Of their imaginary parts. Empty for a real type.
  std::vector<Bits> imag{};

  dim_t size() const { return static_cast<dim_t>(bits.size()); }
  Bits operator[](dim_t i) const { return bits[static_cast<std::size_t>(i)]; }
  Bits& operator[](dim_t i) { return bits[static_cast<std::size_t>(i)]; }
  long double value(dim_t i) const { return decode(dtype, (*this)[i]); }
};

/// The values, each passed through `encode`.
Host host_of(DType dtype, const Shape& shape, const std::vector<long double>& values);
Host host_of(DType dtype, const std::vector<long double>& values);

/// The same for a complex type.
using ComplexValues = std::vector<std::complex<double>>;
Host complex_host(DType dtype, const Shape& shape, const ComplexValues& values);

/// The parts of the elements. A real array is its own real part, and has zeros for the other.
Host real_parts(const Host& a);
Host imag_parts(const Host& a);
/// From two arrays of one shape, which are both f32 or both f64.
Host from_parts(Host real, const Host& imag);

/// What `function` makes of the real parts, with what it makes of the imaginary ones.
template <class Function, class... Hosts>
Host by_parts(const Function& function, const Hosts&... hosts) {
  return from_parts(function(real_parts(hosts)...), function(imag_parts(hosts)...));
}

/// The elements as they lie in memory, and back.
std::string bytes_of(const Host& host);
Host from_bytes(DType dtype, const Shape& shape, std::string_view bytes);

/// A stored array with the same bits, and the bits of an array.
Array to_array(const Host& host);
Host to_host(const Array& a);

/// The same bits in borrowed memory, `step` elements apart.
Array borrowed(const Host& host, dim_t step);

/// A stored array of the values, in any type.
Array array_of(DType dtype, const std::vector<long double>& values);

}  // namespace ingot::test
