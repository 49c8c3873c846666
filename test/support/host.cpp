#include "test/support/host.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "ingot/data.hpp"

namespace ingot::test {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64);
static_assert(std::endian::native == std::endian::little);

Bits infinity_bits(DType type) {
  const Format format = format_of(type);
  return static_cast<Bits>(2 * format.max_exponent + 1) << (format.precision - 1);
}

Bits encode_floating(DType type, long double value) {
  const Format format = format_of(type);
  if (std::isnan(value)) return infinity_bits(type) | Bits{1} << (format.precision - 2);
  if (type == f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (type == f64) return std::bit_cast<Bits>(static_cast<double>(value));
  const Bits sign = std::signbit(value) ? sign_bit(type) : 0;
  const int exponent = std::max(std::ilogb(value), format.min_exponent());
  if (exponent > format.max_exponent) return sign | infinity_bits(type);
  const long double units = std::rint(std::ldexp(std::abs(value), format.precision - 1 - exponent));
  // The hidden bit, and any carry out of the rounding, add to the exponent field.
  const Bits field = static_cast<Bits>(exponent - format.min_exponent()) << (format.precision - 1);
  return sign | (field + static_cast<Bits>(units));
}

long double decode_f16(Bits bits) {
  const auto field = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<float>(bits & 1023);
  float magnitude = std::ldexp(field == 0 ? 2 * fraction : 1024 + fraction, field - 25);
  if (field == 31) magnitude = static_cast<float>(fraction == 0 ? infinity : not_a_number);
  return (bits & sign_bit(f16)) != 0 ? -magnitude : magnitude;
}

/// Calls `function` with a value of the C++ type that matches `type`.
template <class Function>
auto with_element(DType type, Function function) {
  switch (type) {
    case boolean: return function(bool{});
    case i8: return function(std::int8_t{});
    case i16: return function(std::int16_t{});
    case i32: return function(std::int32_t{});
    case i64: return function(std::int64_t{});
    case u8: return function(std::uint8_t{});
    case u16: return function(std::uint16_t{});
    case u32: return function(std::uint32_t{});
    case u64: return function(std::uint64_t{});
    case f16: return function(float16{});
    case bf16: return function(bfloat16{});
    case f32: return function(float{});
    case f64: return function(double{});
    case c64: return function(std::complex<float>{});
    default: return function(std::complex<double>{});
  }
}

template <class T>
T element_at(const std::string& bytes, std::size_t i) {
  T element;
  std::memcpy(static_cast<void*>(&element), &bytes[i * sizeof(T)], sizeof(T));
  return element;
}

}  // namespace

Format format_of(DType type) {
  switch (real_type(type)) {
    case f16: return {11, 15};
    case bf16: return {8, 127};
    case f32: return {24, 127};
    default: return {53, 1023};
  }
}

Bits all_bits(DType type) {
  return type == boolean ? 1 : ~Bits{0} >> (64 - 8 * size_of(real_type(type)));
}
Bits sign_bit(DType type) { return all_bits(type) / 2 + 1; }

long double decode(DType type, Bits bits) {
  switch (real_type(type)) {
    case f16: return decode_f16(bits);
    case bf16: return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
    case f32: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case f64: return std::bit_cast<double>(bits);
    default: break;
  }
  if (is_signed_integer(type) && (bits & sign_bit(type)) != 0) {
    return static_cast<long double>(static_cast<std::int64_t>(bits | ~all_bits(type)));
  }
  return static_cast<long double>(bits);
}

Bits encode(DType type, long double value) {
  if (is_floating(real_type(type))) return encode_floating(real_type(type), value);
  if (type == boolean) return value != 0 ? 1 : 0;
  if (std::isnan(value)) return 0;
  if (is_unsigned_integer(type)) {
    return static_cast<Bits>(std::clamp(value, 0.0L, decode(type, all_bits(type))));
  }
  const long double lowest = decode(type, sign_bit(type));
  const auto whole = static_cast<std::int64_t>(std::clamp(value, lowest, -1 - lowest));
  return static_cast<Bits>(whole) & all_bits(type);
}

std::string describe(DType type, Bits bits) {
  const int digits = is_floating(real_type(type)) ? format_of(type).precision * 3 / 10 + 2 : 20;
  return fmt::format("{:.{}g} ({:#x})", decode(type, bits), digits, bits);
}

dim_t count_of(const Shape& shape) {
  dim_t count = 1;
  for (const dim_t extent : shape) count *= extent;
  return count;
}

Host host_of(DType dtype, const Shape& shape, const std::vector<long double>& values) {
  Host host{dtype, shape, {}};
  for (const long double value : values) host.bits.push_back(encode(dtype, value));
  if (is_complex(dtype)) host.imag.resize(values.size());
  return host;
}

Host host_of(DType dtype, const std::vector<long double>& values) {
  return host_of(dtype, {static_cast<dim_t>(values.size())}, values);
}

Host complex_host(DType dtype, const Shape& shape, const ComplexValues& values) {
  Host host{dtype, shape, {}};
  for (const std::complex<double> value : values) {
    host.bits.push_back(encode(dtype, value.real()));
    host.imag.push_back(encode(dtype, value.imag()));
  }
  return host;
}

Host real_parts(const Host& a) { return {real_type(a.dtype), a.shape, a.bits}; }

Host imag_parts(const Host& a) {
  return {real_type(a.dtype), a.shape,
          is_complex(a.dtype) ? a.imag : std::vector<Bits>(a.bits.size())};
}

Host from_parts(Host real, const Host& imag) {
  real.dtype = real.dtype == f32 ? c64 : c128;
  real.imag = imag.bits;
  return real;
}

std::string bytes_of(const Host& host) {
  const auto width = static_cast<std::size_t>(size_of(real_type(host.dtype)));
  std::string bytes;
  for (std::size_t i = 0; i < host.bits.size(); ++i) {
    bytes.append(reinterpret_cast<const char*>(&host.bits[i]), width);
    if (is_complex(host.dtype))
      bytes.append(reinterpret_cast<const char*>(&host.imag.at(i)), width);
  }
  return bytes;
}

Host from_bytes(DType dtype, const Shape& shape, std::string_view bytes) {
  const auto width = static_cast<std::size_t>(size_of(real_type(dtype)));
  Host host{dtype, shape, {}};
  for (std::size_t i = 0; i < bytes.size() / width; ++i) {
    std::vector<Bits>& part = is_complex(dtype) && i % 2 == 1 ? host.imag : host.bits;
    std::memcpy(&part.emplace_back(), &bytes[i * width], width);
  }
  return host;
}

Array to_array(const Host& host) {
  const std::string bytes = bytes_of(host);
  return with_element(host.dtype, [&]<class T>(T) {
    std::vector<T> values(host.bits.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = element_at<T>(bytes, i);
    return array(values, host.shape);
  });
}

Array borrowed(const Host& host, dim_t step) {
  Shape strides = host.shape;
  for (dim_t axis = strides.size() - 1, stride = step; axis >= 0; stride *= host.shape[axis--]) {
    strides[axis] = stride;
  }
  const dim_t span = std::max<dim_t>((host.size() - 1) * std::abs(step) + 1, 0);
  return with_element(host.dtype, [&]<class T>(T) {
    const auto memory = std::make_shared<T[]>(static_cast<std::size_t>(span));
    const std::string bytes = bytes_of(host);
    for (dim_t i = 0; i < host.size(); ++i) {
      memory[i * step + (step < 0 ? span - 1 : 0)] =
          element_at<T>(bytes, static_cast<std::size_t>(i));
    }
    return borrow(std::span(memory.get(), static_cast<std::size_t>(span)), host.shape, strides,
                  memory);
  });
}

Host to_host(const Array& a) {
  std::string bytes;
  with_element(a.dtype(), [&]<class T>(T) {
    for (const T element : a.to_vector<T>())
      bytes.append(reinterpret_cast<const char*>(&element), sizeof(T));
  });
  return from_bytes(a.dtype(), a.shape(), bytes);
}

Array array_of(DType dtype, const std::vector<long double>& values) {
  return to_array(host_of(dtype, values));
}

}  // namespace ingot::test
