#include "jit/math/formats.hpp"

#include <cmath>
#include <optional>

namespace ingot::math {
namespace {

constexpr int f16_shift = 13;  // f32 has this many more fraction bits
constexpr int f16_rebias = (127 - 15) << 23;
constexpr int f32_exponent_mask = 0x7F800000;

int bits_of(DType dtype) { return static_cast<int>(size_of(dtype)) * 8; }

Value decode_f16(Value bits) {
  const Value magnitude = bits & 0x7FFF;
  const Value moved = magnitude << f16_shift;
  const Value subnormal = to_bits(convert(magnitude, Type::f32) * 0x1p-24);
  const Value normal = moved + f16_rebias;
  const Value special = moved | f32_exponent_mask;
  const Value large = select(magnitude < 0x7C00, normal, special);
  const Value result = select(magnitude < 0x400, subnormal, large);
  return bitcast(result | ((bits & 0x8000) << 16), Type::f32);
}

// The bits of a value that was only decoded and moved, so that it need not be encoded again.
std::optional<Value> original_f16(Value x) {
  const auto op = [](Value of) { return of.builder->at(of).op; };
  const auto operand = [](Value of, std::size_t i) {
    return Value{of.builder, of.builder->at(of).in[i]};
  };
  if (op(x) == ir::Op::abs || op(x) == ir::Op::neg) {
    const auto bits = original_f16(operand(x, 0));
    if (!bits) return std::nullopt;
    return op(x) == ir::Op::abs ? *bits & 0x7FFF : *bits ^ 0x8000;
  }
  // The way back from the result of `decode_f16` to its operand.
  constexpr std::array<std::pair<ir::Op, std::size_t>, 4> path{
      {{ir::Op::bitcast, 0}, {ir::Op::bit_or, 1}, {ir::Op::shl, 0}, {ir::Op::bit_and, 0}}};
  Value bits = x;
  for (const auto& [expected, i] : path) {
    if (op(bits) != expected) return std::nullopt;
    bits = operand(bits, i);
  }
  // Equal expressions are one instruction, so this proves the guess.
  return decode_f16(bits).id == x.id ? std::optional(bits & 0xFFFF) : std::nullopt;
}

Value encode_f16(Value x) {
  if (const auto bits = original_f16(x)) return *bits;
  const Value magnitude = to_bits(abs(x));
  // The last place of 0.5 is that of an f16 subnormal.
  const Value subnormal = to_bits(abs(x) + 0.5) - 0x3F000000;
  const Value large = select(magnitude < f32_exponent_mask, magnitude - f16_rebias, magnitude);
  const Value normal = shr_u(large, f16_shift) & 0x7FFF;
  const Value result = select(abs(x) < 0x1p-14, subnormal, normal);
  return result | (shr_u(to_bits(x), 16) & 0x8000);
}

Value round_to_f16(Value x) {
  // Adding 2^13 times the value's binade pushes the surplus bits off the end.
  const Value binade = bitcast(to_bits(x) & f32_exponent_mask, Type::f32);
  const Value shifter = max(min(binade, 0x1p16), 0x1p-14) * 0x1p13;
  const Value rounded = (abs(x) + shifter) - shifter;
  return copy_sign(rounded * 0x1p112 * 0x1p-112, x);  // 2^16 and above overflow on the way
}

Value round_to_bf16(Value x) {
  const Value bits = to_bits(x);
  const Value rounded = (bits + ((shr_u(bits, 16) & 1) + 0x7FFF)) & 0xFFFF0000;
  return select(is_nan(x), x, bitcast(rounded, Type::f32));
}

// `rounded` is the nearest value; the masks say whether it lies beyond, or at all off, the true
// one.
Value make_odd(Value rounded, Value overshot, Value inexact) {
  const Value bits = to_bits(rounded);
  const Value truncated = select(overshot, bits - 1, bits);
  return bitcast(select(inexact, truncated | 1, bits), rounded.type());
}

Value f64_to_odd_f32(Value x) {
  const Value rounded = convert(x, Type::f32);
  const Value back = convert(rounded, Type::f64);
  const Value magnitude = abs(back);
  const Value overshot = magnitude > abs(x);
  return make_odd(rounded, overshot, back != x);
}

Value integer_to_real(Value x, DType from, Type to) {
  if (from == u32) {
    const Value high = convert(shr_u(x, 16), to);
    return fma(high, 0x1p16, convert(x & 0xFFFF, to));
  }
  if (from != u64) return convert(x, to);
  // Halving with a sticky last bit brings the value into the signed range and rounds the same.
  const Value large = x < 0;
  const Value sticky = x & 1;
  const Value real = convert(select(large, shr_u(x, 1) | sticky, x), to);
  return select(large, real + real, real);
}

Value integer_to_odd_f32(Value x, DType from) {
  if (size_of(from) <= 2) return convert(x, Type::f32);
  if (size_of(from) == 8) {
    // Beyond 2^53 the low bits become one sticky bit, so that the step to f64 is exact.
    const Value fits = from == u64 ? shr_u(x, 53) == 0 : shr_u(x + (dim_t{1} << 53), 54) == 0;
    x = select(fits, x, (x | ((x & 0x7FF) + 0x7FF)) & ~dim_t{0x7FF});
  }
  return f64_to_odd_f32(integer_to_real(x, from, Type::f64));
}

Value real_to_integer(Value x, DType to) {
  const Type type = compute_type(to);
  const bool is_signed = is_signed_integer(to);
  const int value_bits = bits_of(to) - (is_signed ? 1 : 0);
  const double limit = std::ldexp(1.0, value_bits);
  // `max` gives its second operand for a NaN.
  const Value low_clamped = is_signed ? max(select(is_nan(x), 0, x), -limit) : max(x, 0.0);
  if (size_of(to) <= 2) return convert(min(low_clamped, limit - 1), type);
  Value result = convert(low_clamped, type);
  if (!is_signed) {
    const Value upper = convert(x - limit / 2, type) ^ (std::uint64_t{1} << (value_bits - 1));
    result = select(x >= limit / 2, upper, result);
  }
  return select(x >= limit, ~std::uint64_t{0} >> (64 - value_bits), result);
}

Value to_floating(Value x, DType from, DType to) {
  if (!is_half(to)) {
    return is_floating(from) ? convert(x, compute_type(to))
                             : integer_to_real(x, from, compute_type(to));
  }
  if (!is_floating(from)) return narrow(to, integer_to_odd_f32(x, from));
  return narrow(to, from == f64 ? f64_to_odd_f32(x) : x);
}

}  // namespace

Value decode(DType dtype, Value loaded) {
  switch (dtype) {
    case boolean: return loaded != 0;
    case f16: return decode_f16(loaded);
    case bf16: return bitcast(loaded << 16, Type::f32);
    case i8:
    case i16:
    case i32:
    case i64:
    case u8:
    case u16:
    case u32:
    case u64:
    case f32:
    case f64:
    case c64:
    case c128: break;
  }
  return loaded;
}

Value encode(DType dtype, Value held) {
  switch (dtype) {
    case boolean: return from_mask(held, Type::i32);
    case f16: return encode_f16(held);
    case bf16: return shr_u(to_bits(held), 16);
    case i8:
    case i16:
    case i32:
    case i64:
    case u8:
    case u16:
    case u32:
    case u64:
    case f32:
    case f64:
    case c64:
    case c128: break;
  }
  return held;
}

Value narrow(DType dtype, Value computed) {
  const int spare = 32 - bits_of(dtype);
  switch (dtype) {
    case i8:
    case i16: return (computed << spare) >> spare;
    case u8:
    case u16: return computed & (0xFFFFFFFF >> spare);
    case f16: return round_to_f16(computed);
    case bf16: return round_to_bf16(computed);
    case boolean:
    case i32:
    case i64:
    case u32:
    case u64:
    case f32:
    case f64:
    case c64:
    case c128: break;
  }
  return computed;
}

Value cast(Value held, DType from, DType to) {
  if (from == to) return held;
  if (is_complex(from) && to == boolean) {
    const Value has_real = part(held, 0) != 0;
    return has_real | (part(held, 1) != 0);
  }
  if (is_complex(from))
    return ir::each_part(
        [&](int i) { return cast(part(held, i), real_type(from), real_type(to)); });
  if (is_complex(to)) {
    const Value re = cast(held, from, real_type(to));
    return pair(re, constant(re, 0));
  }
  if (to == boolean) return held != 0;
  if (from == boolean) return from_mask(held, compute_type(to));
  if (is_floating(to)) return to_floating(held, from, to);
  if (is_floating(from)) return real_to_integer(held, to);
  if (from == u32 && size_of(to) == 8) return zero_extend(held);
  return narrow(to, convert(held, compute_type(to)));
}

Value round_to_odd(Pair sum) {
  const Value inexact = abs(sum.lo) > 0;
  const Value hi_bits = to_bits(sum.hi);
  return make_odd(sum.hi, (hi_bits ^ to_bits(sum.lo)) < 0, inexact);
}

Value round_pair(Pair pair, DType dtype) {
  // A zero `lo` is not added, which keeps the sign of a zero `hi`.
  const Value nonzero = abs(pair.lo) > 0;
  const Value adds = nonzero & is_finite(pair.lo);
  const Value sum = is_half(dtype) ? round_to_odd(normalized(pair)) : pair.hi + pair.lo;
  return narrow(dtype, select(adds, sum, pair.hi));
}

}  // namespace ingot::math
