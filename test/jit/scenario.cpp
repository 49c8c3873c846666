#include "test/jit/scenario.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "jit/support/check.hpp"
#include "jit/support/integers.hpp"

namespace ingot::test {
namespace {

using ir::Storage;
using ir::Type;

Bits real_bits(Type type, double value) {
  return type == Type::f32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                           : std::bit_cast<Bits>(value);
}

Bits truncated(Type type, Bits bits) { return bit_width(type) == 32 ? bits & 0xFFFFFFFF : bits; }

std::vector<Bits> special_reals(Type type) {
  const Bits infinity = real_bits(type, std::numeric_limits<double>::infinity());
  const Bits least_normal = Bits{1} << (type == Type::f32 ? 23 : 52);
  const Bits quiet_nan = infinity | least_normal / 2;
  std::vector<Bits> magnitudes{0,        1,         least_normal - 1, least_normal, infinity - 1,
                               infinity, quiet_nan, quiet_nan + 5,    infinity + 1};
  for (const double value :
       {0.5, 1.0, 1.5, 2.5, 0x1p23 - 0.5, 0x1p24 + 1, 0x1p31, 0x1p32, 0x1p52 - 0.5, 0x1p63}) {
    magnitudes.push_back(real_bits(type, value));
  }
  for (const double value : {0.5, 0x1p31, 0x1p63}) magnitudes.push_back(real_bits(type, value) - 1);
  std::vector<Bits> values;
  for (const Bits magnitude : magnitudes) {
    values.insert(values.end(), {magnitude, magnitude | real_bits(type, -0.0)});
  }
  return values;
}

std::vector<Bits> special_integers(Type type) {
  std::vector<Bits> values;
  // The last one rounds to a different f32 if it goes through f64.
  for (const Bits magnitude :
       {0UL, 1UL, 2UL, 7UL, 31UL, 32UL, 63UL, 64UL, 255UL, (1UL << 24) + 1, (1UL << 31) - 1,
        1UL << 31, (1UL << 32) - 1, 1UL << 32, (1UL << 53) + 1, (1UL << 63) - 1, 1UL << 63,
        (1UL << 60) + (1UL << 36) + 1}) {
    values.insert(values.end(), {truncated(type, magnitude), truncated(type, -magnitude)});
  }
  return values;
}

}  // namespace

Elements::Elements(Storage kind, dim_t count)
    : storage(kind), bytes(as_size(count * size_of(kind)), std::byte{0x5C}) {}

Elements::Elements(Storage kind, const std::vector<Bits>& values)
    : Elements(kind, std::ssize(values)) {
  for (dim_t i = 0; i < count(); ++i) set(i, values[as_size(i)]);
}

Bits Elements::get(dim_t index) const {
  check(index >= 0 && index < count(), "a test reads outside its buffer");
  Bits value = 0;
  std::memcpy(&value, bytes.data() + index * size_of(storage), as_size(size_of(storage)));
  if (storage == Storage::i8) return static_cast<std::uint32_t>(static_cast<std::int8_t>(value));
  if (storage == Storage::i16) return static_cast<std::uint32_t>(static_cast<std::int16_t>(value));
  return value;
}

void Elements::set(dim_t index, Bits value) {
  check(index >= 0 && index < count(), "a test writes outside its buffer");
  std::memcpy(bytes.data() + index * size_of(storage), &value, as_size(size_of(storage)));
}

std::vector<Bits> special_values(Type type) {
  return is_real(type) ? special_reals(type) : special_integers(type);
}

Bits random_value(Type type, Random& random) {
  static const std::array specials{special_values(Type::i32), special_values(Type::i64),
                                   special_values(Type::f32), special_values(Type::f64)};
  const auto& special = specials.at((is_real(type) ? 2U : 0U) + (bit_width(type) == 64 ? 1U : 0U));
  const Bits kind = random() % 8;
  if (kind == 0) return special[random() % special.size()];
  const Bits bits = random();
  if (kind < 3) return truncated(type, bits);
  const auto whole = static_cast<std::int64_t>(bits);
  if (is_integer(type)) return truncated(type, static_cast<Bits>(whole >> (random() % 64)));
  const int exponent = static_cast<int>(random() % 24) - 71;
  return real_bits(type, std::ldexp(static_cast<double>(whole), exponent));
}

Elements random_elements(Storage storage, dim_t count, Random& random) {
  Elements elements(storage, count);
  for (dim_t i = 0; i < count; ++i) elements.set(i, random_value(loaded_type(storage), random));
  return elements;
}

}  // namespace ingot::test
