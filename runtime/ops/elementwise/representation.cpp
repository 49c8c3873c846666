// Casts, and the functions that work on a type's own format.
#include "runtime/graph/build.hpp"
#include "runtime/memory/convert.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/elementwise/define.hpp"
#include "runtime/ops/nodes.hpp"

namespace ingot {
namespace {

using graph::Emission;
using ir::Type;
using ir::Value;

Value stored_bits(DType dtype, Value held) {
  if (dtype != c64) return to_bits(math::encode(dtype, held));
  const Value low = zero_extend(to_bits(part(held, 0)));
  return low | (convert(to_bits(part(held, 1)), Type::i64) << 32);
}

Value from_stored_bits(DType dtype, Value bits) {
  if (dtype == c64) {
    return ir::each_part(
        [&](int i) { return bitcast(convert(bits >> (32 * i), Type::i32), Type::f32); });
  }
  if (size_of(dtype) >= 4) return bitcast(bits, math::compute_type(dtype));
  return math::decode(dtype, math::narrow(is_integer(dtype) ? dtype : u16, bits));
}

Value neighbour(const Emission& x) {
  const Value from = x[0];
  const Value to = x[1];
  const Value bits = stored_bits(x.dtype, from);
  const Value rising = to > from;
  const Value stepped = select(rising ^ (from > 0), bits - 1, bits + 1);
  const Value least = math::copy_sign(from_stored_bits(x.dtype, constant(bits, 1)), to);
  const Value moved = select(from == 0, least, from_stored_bits(x.dtype, stepped));
  const Value apart = rising | (to < from);
  return select(apart, moved, select(from == to, to, math::quiet_nan(to)));
}

Value scaled(const Emission& x) {
  constexpr int beyond_any_range = 1 << 20;
  Value exponent = x[1];
  if (x.in_dtypes[1] == u32 || x.in_dtypes[1] == u64)
    exponent = select(exponent < 0, beyond_any_range, exponent);
  if (x.in_dtypes[1] == boolean) exponent = from_mask(exponent, Type::i32);
  exponent = max(min(exponent, beyond_any_range), -beyond_any_range);
  return math::ldexp(x[0], convert(exponent, bits_type(x[0].type())));
}

Array mantissa_of(const Array& a) {
  INGOT_OPERATION(frexp, math::frexp(x[0]).mantissa, .cost = 8, .needs_no_narrowing = true);
  return ops::apply(operation, ops::Domain::floating, {a});
}

Array exponent_of(const Array& a) {
  INGOT_OPERATION(frexp, convert(math::frexp(x[0]).exponent, Type::i32), .cost = 8);
  return ops::apply(operation, ops::Domain::floating, {a}, i32);
}

}  // namespace

Array Array::astype(DType type) const {
  INGOT_OPERATION(astype, math::cast(x[0], x.in_dtypes[0], x.dtype), .needs_no_narrowing = true);
  require_convertible("astype", dtype(), type);
  return type == dtype() ? *this : nodes::elementwise(operation, type, std::span(this, 1));
}

Array astype(const Array& a, DType dtype) { return a.astype(dtype); }

Array bitcast(const Array& a, DType dtype) {
  INGOT_OPERATION(bitcast, from_stored_bits(x.dtype, stored_bits(x.in_dtypes[0], x[0])),
                  .nan_bits = graph::NanBits::inspects);
  if (size_of(dtype) != size_of(a.dtype())) {
    reject("bitcast", "expected types of one size, got {} and {}", a.dtype(), dtype);
  }
  return dtype == a.dtype() ? a : nodes::elementwise(operation, dtype, {a});
}

INGOT_BINARY(nextafter, floating, {}, neighbour(x), .cost = 12, .needs_no_narrowing = true)

Array ldexp(const Operand& a, const Operand& exponent) {
  INGOT_OPERATION(ldexp, scaled(x), .cost = 20);
  const DType dtype = ops::promote("ldexp", ops::Domain::floating, {a});
  const DType exponent_dtype = ops::dtype_of_operand(exponent);
  if (is_floating(exponent_dtype) || is_complex(exponent_dtype))
    reject("ldexp", "expected an integer exponent, got {}", exponent_dtype);
  return ops::apply_typed(operation, dtype, {{a, dtype}, {exponent, exponent_dtype}});
}

Frexp frexp(const Array& a) { return {mantissa_of(a), exponent_of(a)}; }

}  // namespace ingot
