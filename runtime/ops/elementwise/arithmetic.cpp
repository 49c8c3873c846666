// Arithmetic, signs, rounding and extremes.
#include "jit/math/complex/modulus.hpp"
#include "jit/math/complex/quotient.hpp"
#include "jit/math/division.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/elementwise/define.hpp"

namespace ingot {
namespace {

using graph::Emission;
using graph::NanBits;
using ir::Value;

bool is_unsigned(const Emission& x) { return is_unsigned_integer(x.dtype); }

// In the order of a term of a matrix product.
Value complex_fused(math::Complex a, const Emission& x) {
  const math::Complex b = math::parts(x[1]);
  const math::Complex c = math::parts(x[2]);
  const Value re = fma(-a.im, b.im, fma(a.re, b.re, c.re));
  return pair(re, fma(a.im, b.re, fma(a.re, b.im, c.im)));
}

INGOT_COMPLEX(multiply, pair(z* math::parts(x.in.back())), .cost = 6)
INGOT_COMPLEX(divide, pair(z / math::parts(x[1])), .cost = 45)
INGOT_COMPLEX(reciprocal, pair(reciprocal(z)), .cost = 41)
INGOT_COMPLEX(sqrt, pair(sqrt(z)), .cost = 32)
INGOT_COMPLEX(abs, abs(z), .cost = 11, .gives_real = true)
INGOT_COMPLEX(sign, pair(sign(z)), .cost = 19)
INGOT_COMPLEX(round, pair(rint(z.re), rint(z.im)), .cost = 2)
INGOT_COMPLEX(fma, complex_fused(z, x), .cost = 4)

Array divide_by_real(const Operand& a, const Operand& b) {
  INGOT_OPERATION(divide, pair(math::parts(x[0]) / x[1]), .cost = 14, .complex = &operation);
  const DType dtype = ops::promote("divide", ops::Domain::floating, {a, b});
  return ops::apply_typed(operation, dtype, {{a, dtype}, {b, real_type(dtype)}});
}

Value fused(const Emission& x) {
  if (!is_floating(x.dtype)) return x[0] * x[1] + x[2];
  const Value nearest = fma(x[0], x[1], x[2]);
  if (!math::is_half(x.dtype)) return nearest;
  // The product of two such values is exact in f32.
  return math::round_to_odd({nearest, math::two_sum(x[0] * x[1], x[2]).lo});
}

Value truncated_remainder(const Emission& x) {
  return is_floating(x.dtype) ? math::fmod(x[0], x[1])
                              : math::divide_truncating(x[0], x[1], is_unsigned(x)).remainder;
}

Value negated(const Emission& x) {
  return is_integer(x.dtype) ? math::narrow(x.dtype, -x[0]) : -x[0];
}

Value magnitude(const Emission& x) {
  if (is_floating(x.dtype)) return abs(x[0]);
  return is_signed_integer(x.dtype) ? math::narrow(x.dtype, max(x[0], -x[0])) : x[0];
}

Value signum(const Emission& x) {
  if (is_unsigned(x)) return from_mask(x[0] != 0, x[0].type());
  if (!is_floating(x.dtype)) return max(min(x[0], 1), -1);
  const Value one = math::copy_sign(constant(x[0], 1), x[0]);
  return select(abs(x[0]) > 0, one, abs(x[0]));
}

Value whole(const Emission& x, ir::Op rounding) {
  return is_floating(x.dtype) ? unary(rounding, x[0]) : x[0];
}

Value lesser(DType dtype, Value a, Value b) {
  if (dtype == boolean) return a & b;
  if (is_floating(dtype)) return math::minimum(a, b);
  return dtype == u32 || dtype == u64 ? select(less_u(a, b), a, b) : min(a, b);
}

Value greater_of(DType dtype, Value a, Value b) {
  if (dtype == boolean) return a | b;
  if (is_floating(dtype)) return math::maximum(a, b);
  return dtype == u32 || dtype == u64 ? select(less_u(a, b), b, a) : max(a, b);
}

// Whether `bound` is an integer beyond the range of `a`'s type, on the side where it binds nothing.
bool is_slack(const Operand& a, const Operand& bound, bool below) {
  const auto number = ops::scalar_of(bound);
  const DType dtype = ops::dtype_of_operand(a);
  return number && is_integer(number->dtype()) && is_integer(dtype) && !ops::fits(*number, dtype) &&
         ops::is_negative(*number) == below;
}

}  // namespace

INGOT_BINARY(add, any, {}, x.dtype == boolean ? x[0] | x[1] : x[0] + x[1], .complex = &operation)
INGOT_BINARY(subtract, numeric, {}, x[0] - x[1], .complex = &operation)
INGOT_BINARY(multiply, any, {}, x.dtype == boolean ? x[0] & x[1] : x[0] * x[1],
             .complex = &complex_multiply)
INGOT_UNARY(square, counting, {}, x[0] * x[0], .complex = &complex_multiply)
INGOT_UNARY(reciprocal, floating, {}, 1 / x[0], .cost = 4, .complex = &complex_reciprocal)
INGOT_UNARY(sqrt, floating, {}, sqrt(x[0]), .cost = 5, .complex = &complex_sqrt)

Array divide(const Operand& a, const Operand& b) {
  INGOT_OPERATION(divide, x[0] / x[1], .cost = 4, .complex = &complex_divide);
  if (is_complex(ops::dtype_of_operand(a)) && !is_complex(ops::dtype_of_operand(b))) {
    return divide_by_real(a, b);
  }
  return ops::apply(operation, ops::Domain::floating, {a, b});
}

INGOT_BINARY(floor_divide, counting, {}, math::divide_flooring(x[0], x[1], x.dtype).quotient,
             .cost = 40)
INGOT_BINARY(remainder, counting, {}, math::divide_flooring(x[0], x[1], x.dtype).remainder,
             .cost = 30)
INGOT_BINARY(fmod, counting, {}, truncated_remainder(x), .cost = 30)

INGOT_UNARY(negative, numeric, {}, negated(x), .nan_bits = NanBits::moves, .complex = &operation)
INGOT_UNARY(positive, numeric, {}, x[0], .cost = 0, .nan_bits = NanBits::moves,
            .complex = &operation)
INGOT_UNARY(abs, any, {}, magnitude(x), .nan_bits = NanBits::moves, .complex = &complex_abs)
INGOT_BINARY(copysign, floating, {}, math::copy_sign(x[0], x[1]), .cost = 2,
             .nan_bits = NanBits::inspects)
INGOT_UNARY(sign, numeric, {}, signum(x), .cost = 3, .needs_no_narrowing = true,
            .complex = &complex_sign)

INGOT_UNARY(floor, any, {}, whole(x, ir::Op::floor), .needs_no_narrowing = true)
INGOT_UNARY(ceil, any, {}, whole(x, ir::Op::ceil), .needs_no_narrowing = true)
INGOT_UNARY(trunc, any, {}, whole(x, ir::Op::trunc), .needs_no_narrowing = true)
INGOT_UNARY(round, any, {}, whole(x, ir::Op::rint), .needs_no_narrowing = true,
            .complex = &complex_round)

INGOT_BINARY(minimum, any, {}, lesser(x.dtype, x[0], x[1]), .cost = 2, .needs_no_narrowing = true)
INGOT_BINARY(maximum, any, {}, greater_of(x.dtype, x[0], x[1]), .cost = 2,
             .needs_no_narrowing = true)

Array fma(const Operand& a, const Operand& b, const Operand& c) {
  INGOT_OPERATION(fma, fused(x), .complex = &complex_fma);
  return ops::apply(operation, ops::Domain::counting, {a, b, c});
}

Array clip(const Operand& a, const Operand& low, const Operand& high) {
  INGOT_OPERATION(clip, lesser(x.dtype, greater_of(x.dtype, x[0], x[1]), x[2]), .cost = 4,
                  .needs_no_narrowing = true);
  const Operand& floor = is_slack(a, low, true) ? a : low;
  if (is_slack(a, high, false)) {
    // A floor of a wider type may lie above it all the same.
    Array raised = maximum(a, floor);
    if (is_slack(raised, high, false)) return raised;
  }
  return ops::apply(operation, ops::Domain::any, {a, floor, high});
}

}  // namespace ingot
