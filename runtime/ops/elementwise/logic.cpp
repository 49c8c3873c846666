// Comparisons, classification, logic, bitwise operations and selection.
#include "jit/math/complex/range.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/elementwise/define.hpp"

namespace ingot {
namespace {

using graph::Emission;
using graph::NanBits;
using ir::Value;

// Integers compare exactly: each side keeps a type that holds it, where promotion would round or
// throw.
Array compare(const graph::Operation& operation, const Operand& a, const Operand& b) {
  const DType common = ops::promote(operation.name, ops::Domain::counting, {a, b});
  const auto is_held = [&](const Operand& x) {
    const auto number = ops::scalar_of(x);
    return is_integer(common) && (!number || ops::fits(*number, common));
  };
  const auto widest = [](const Operand& x) { return ops::dtype_of_operand(x) == u64 ? u64 : i64; };
  const bool is_inexact = is_complex(common) || is_floating(ops::dtype_of_operand(a)) ||
                          is_floating(ops::dtype_of_operand(b));
  const bool promotes = is_inexact || (is_held(a) && is_held(b));
  return ops::apply_typed(operation, boolean,
                          {{a, promotes ? common : widest(a)}, {b, promotes ? common : widest(b)}});
}

// Where one side is i64 and the other u64, their bits agree with their values only below 2^63.
bool is_mixed(const Emission& x) { return x.in_dtypes[0] != x.in_dtypes[1]; }

Value is_equal(const Emission& x) {
  if (is_complex(x.in_dtypes[0])) {
    const math::Complex a = math::parts(x[0]);
    return a == math::parts(x[1]);
  }
  const Value same = x[0] == x[1];
  return is_mixed(x) ? same & (x[0] >= 0) : same;
}

Value is_less(const Emission& x, std::size_t left) {
  const Value a = x[left];
  const Value b = x[1 - left];
  const DType dtype = x.in_dtypes[left];
  if (!is_mixed(x)) return dtype == u32 || dtype == u64 ? less_u(a, b) : a < b;
  const Value outside = (a | b) < 0;
  return dtype == i64 ? outside | (a < b) : (!outside) & (a < b);
}

Value is_at_most(const Emission& x, std::size_t left) {
  return is_floating(x.in_dtypes[0]) ? x[left] <= x[1 - left] : !is_less(x, 1 - left);
}

Value classify(const Emission& x, Value (*test)(Value), bool of_integers) {
  return is_floating(x.in_dtypes[0]) ? test(x[0]) : x.builder().mask(of_integers);
}

INGOT_COMPLEX(isnan, is_nan(z), .cost = 3)
INGOT_COMPLEX(isinf, is_inf(z), .cost = 5)
INGOT_COMPLEX(isfinite, is_finite(z), .cost = 5)

Value is_negative(const Emission& x) {
  return is_signed_integer(x.in_dtypes[0]) ? x[0] < 0 : classify(x, math::sign_bit, false);
}

Value shifts_within(const Emission& x) { return less_u(x[1], size_of(x.dtype) * 8); }

Value shifted_right(const Emission& x) {
  if (is_unsigned_integer(x.dtype)) return select(shifts_within(x), shr_u(x[0], x[1]), 0);
  return x[0] >> select(shifts_within(x), x[1], size_of(x.dtype) * 8 - 1);
}

}  // namespace

#define INGOT_COMPARISON(function, ...)                \
  Array function(const Operand& a, const Operand& b) { \
    INGOT_OPERATION(function, __VA_ARGS__);            \
    return compare(operation, a, b);                   \
  }

INGOT_COMPARISON(equal, is_equal(x), .complex = &operation)
INGOT_COMPARISON(not_equal, is_mixed(x) || is_complex(x.in_dtypes[0]) ? !is_equal(x) : x[0] != x[1],
                 .complex = &operation)
INGOT_COMPARISON(less, is_less(x, 0))
INGOT_COMPARISON(greater, is_less(x, 1))
INGOT_COMPARISON(less_equal, is_at_most(x, 0))
INGOT_COMPARISON(greater_equal, is_at_most(x, 1))

INGOT_UNARY(isnan, any, boolean, classify(x, math::is_nan, false), .complex = &complex_isnan)
INGOT_UNARY(isinf, any, boolean, classify(x, math::is_inf, false), .complex = &complex_isinf)
INGOT_UNARY(isfinite, any, boolean, classify(x, math::is_finite, true),
            .complex = &complex_isfinite)
INGOT_UNARY(signbit, any, boolean, is_negative(x), .nan_bits = NanBits::inspects)

#define INGOT_LOGICAL(function, expression)                                    \
  Array function(const Operand& a, const Operand& b) {                         \
    INGOT_OPERATION(function, expression);                                     \
    return ops::apply_typed(operation, boolean, {{a, boolean}, {b, boolean}}); \
  }

INGOT_LOGICAL(logical_and, x[0] & x[1])
INGOT_LOGICAL(logical_or, x[0] | x[1])
INGOT_LOGICAL(logical_xor, x[0] ^ x[1])
INGOT_UNARY(logical_not, any, boolean, !math::cast(x[0], x.in_dtypes[0], boolean),
            .complex = &operation)

INGOT_BINARY(bitwise_and, bitwise, {}, x[0] & x[1], .needs_no_narrowing = true)
INGOT_BINARY(bitwise_or, bitwise, {}, x[0] | x[1], .needs_no_narrowing = true)
INGOT_BINARY(bitwise_xor, bitwise, {}, x[0] ^ x[1], .needs_no_narrowing = true)
INGOT_UNARY(bitwise_invert, bitwise, {}, x.dtype == boolean ? !x[0] : ~x[0])
INGOT_BINARY(bitwise_left_shift, integer, {}, select(shifts_within(x), x[0] << x[1], 0), .cost = 2)
INGOT_BINARY(bitwise_right_shift, integer, {}, shifted_right(x), .cost = 2,
             .needs_no_narrowing = true)

Array where(const Operand& condition, const Operand& a, const Operand& b) {
  INGOT_OPERATION(where, select(x[0], x[1], x[2]), .nan_bits = NanBits::moves,
                  .complex = &operation);
  const DType dtype = ops::promote("where", ops::Domain::any, {a, b});
  return ops::apply_typed(operation, dtype, {{condition, boolean}, {a, dtype}, {b, dtype}});
}

}  // namespace ingot
