// How each element type is held in the IR's few compute types, and conversions between them.
//
// A boolean is a mask. Integers below 32 bits are extended to i32 by their sign; u32 and u64 are
// the bits of i32 and i64. f16 and bf16 are the f32 of the same value, with a NaN's payload at the
// top. c64 and c128 are pairs.
#pragma once

#include "jit/math/double_word.hpp"

namespace ingot::math {

constexpr bool is_half(DType dtype) { return dtype == f16 || dtype == bf16; }

/// Of a floating type.
constexpr Format format_of(DType dtype) {
  const detail::TypeInfo& row = detail::info_of(dtype);
  return {row.digits - 1, row.max_exponent - 1};
}

constexpr ir::Storage storage_of(DType dtype) {
  switch (dtype) {
    case i8: return ir::Storage::i8;
    case boolean:
    case u8: return ir::Storage::u8;
    case i16: return ir::Storage::i16;
    case u16:
    case f16:
    case bf16: return ir::Storage::u16;
    case i32:
    case u32: return ir::Storage::i32;
    case f32: return ir::Storage::f32;
    case f64: return ir::Storage::f64;
    case c64: return ir::Storage::f32x2;
    case c128: return ir::Storage::f64x2;
    case i64:
    case u64: break;
  }
  return ir::Storage::i64;
}

constexpr Type compute_type(DType dtype) {
  if (dtype == boolean) return Type::mask;
  return is_half(dtype) ? Type::f32 : loaded_type(storage_of(dtype));
}

/// From what a load gives to the held form, and back for a store. Both only move bits.
Value decode(DType dtype, Value loaded);
Value encode(DType dtype, Value held);

/// Brings a result in the compute type back into `dtype`: integers wrap, f16 and bf16 round.
Value narrow(DType dtype, Value computed);

/// Rounds once, wraps between integers, and saturates from floating point to integers. A complex
/// number becomes only another, or a boolean.
Value cast(Value held, DType from, DType to);

/// The exact, finite `sum.hi + sum.lo` (`hi` being that sum rounded) rounded to odd, so that a
/// further rounding to a format at least two bits shorter is as good as the only one.
Value round_to_odd(Pair sum);

/// `hi + lo` rounded once to the floating `dtype`, or `hi` alone if either is not finite.
Value round_pair(Pair pair, DType dtype);

}  // namespace ingot::math
