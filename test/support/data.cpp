#include "test/support/data.hpp"

#include <cmath>
#include <utility>

namespace ingot::test {
namespace {

Host blank(DType dtype, const Shape& shape) {
  return {dtype, shape, std::vector<Bits>(static_cast<std::size_t>(count_of(shape)))};
}

std::vector<Bits> special_integers(DType type) {
  const Bits top = sign_bit(type);
  const auto width = static_cast<Bits>(8 * size_of(type));
  std::vector<Bits> bits;
  for (const Bits n : {Bits{1}, Bits{2}, Bits{3}, Bits{7}, Bits{40}, width - 1, width, top - 1,
                       top / 3, (Bits{1} << width / 2) + 1}) {
    bits.insert(bits.end(), {n, -n & all_bits(type)});
  }
  bits.insert(bits.end(), {0, top});
  return bits;
}

std::vector<Bits> special_floats(DType type) {
  const Bits one = encode(type, 1);
  const Bits infinite = encode(type, infinity);
  const Bits least_normal = Bits{1} << (format_of(type).precision - 1);
  const Bits all_whole = encode(type, static_cast<long double>(least_normal));
  std::vector<Bits> bits{0,
                         1,
                         least_normal - 1,
                         least_normal,
                         one - 1,
                         one,
                         one + 1,
                         all_whole - 1,
                         all_whole + 1,
                         infinite - 1,
                         infinite,
                         infinite + 1,
                         encode(type, not_a_number) + 5};
  bits.push_back(encode(type, 0.5) - 1);
  for (const double value : {0.1, 0.5, 1.5, 2.5, 3.0, 7.0, 255.5}) {
    bits.push_back(encode(type, value));
  }
  for (std::size_t i = 0, positive = bits.size(); i < positive; ++i) {
    bits.push_back(bits[i] | sign_bit(type));
  }
  return bits;
}

template <class... Options>
Host both_parts(Host (*draw)(DType, const Shape&, std::uint64_t, Options...), DType dtype,
                const Shape& shape, std::uint64_t seed, Options... options) {
  return from_parts(draw(real_type(dtype), shape, seed, options...),
                    draw(real_type(dtype), shape, ~seed, options...));
}

Host special_pairs(DType dtype) {
  const Bits infinite = encode(dtype, infinity);
  std::vector<Bits> parts{0, 1, encode(dtype, 1), encode(dtype, 0.1), infinite - 1, infinite};
  parts.push_back(infinite + 1);
  for (std::size_t i = 0, positive = parts.size(); i < positive; ++i)
    parts.push_back(parts[i] | sign_bit(dtype));
  Host host{dtype, {std::ssize(parts) * std::ssize(parts)}, {}};
  for (const Bits real : parts) {
    host.bits.insert(host.bits.end(), parts.size(), real);
    host.imag.insert(host.imag.end(), parts.begin(), parts.end());
  }
  return host;
}

}  // namespace

std::uint64_t Dice::next() {
  std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

Host random_bits(DType dtype, const Shape& shape, std::uint64_t seed) {
  if (is_complex(dtype)) return both_parts(random_bits, dtype, shape, seed);
  Dice dice(seed);
  Host host = blank(dtype, shape);
  for (Bits& bits : host.bits) bits = dice.next() & all_bits(dtype);
  return host;
}

Host uniform_data(DType dtype, const Shape& shape, std::uint64_t seed, double low, double high) {
  if (is_complex(dtype)) return both_parts(uniform_data, dtype, shape, seed, low, high);
  Dice dice(seed);
  Host host = blank(dtype, shape);
  for (Bits& bits : host.bits) bits = encode(dtype, low + (high - low) * dice.fraction());
  return host;
}

Host cancelling_data(DType dtype, const Shape& shape, std::uint64_t seed) {
  if (is_complex(dtype)) return both_parts(cancelling_data, dtype, shape, seed);
  Dice dice(seed);
  Host host = blank(dtype, shape);
  // Squares stay finite, except in f16, which needs all its range to defeat an f32 pair.
  const dim_t reach = dtype == f64 ? 100 : 40;
  const auto draw = [&] {
    const dim_t exponent = dtype == f16 ? dice.between(-24, 14) : dice.between(-reach, reach);
    return encode(dtype, std::ldexp(1 + dice.fraction(), static_cast<int>(exponent)));
  };
  const dim_t length = shape.empty() ? 1 : shape[shape.size() - 1];
  for (dim_t row = 0; row < host.size(); row += length) {
    for (dim_t i = 0; i + 1 < length; i += 2) {
      host[row + i] = draw();
      host[row + i + 1] = host[row + i] | sign_bit(dtype);
    }
    if (length % 2 == 1)
      host[row + length - 1] = encode(dtype, std::ldexp(1.0, -static_cast<int>(reach)));
    for (dim_t i = length - 1; i > 0; --i) std::swap(host[row + i], host[row + dice.below(i + 1)]);
  }
  return host;
}

Host special_values(DType dtype) {
  if (is_complex(dtype)) return special_pairs(dtype);
  std::vector<Bits> bits{0, 1};
  if (is_integer(dtype)) bits = special_integers(dtype);
  if (is_floating(dtype)) bits = special_floats(dtype);
  return {dtype, {static_cast<dim_t>(bits.size())}, bits};
}

Host special_data(DType dtype, const Shape& shape, std::uint64_t seed) {
  if (is_complex(dtype)) return both_parts(special_data, dtype, shape, seed);
  Dice dice(seed);
  const Host special = special_values(dtype);
  Host host = blank(dtype, shape);
  for (Bits& bits : host.bits) bits = dice.pick(special.bits);
  return host;
}

}  // namespace ingot::test
