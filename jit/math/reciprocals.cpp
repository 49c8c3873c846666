// The method is Robison's, from "N-bit unsigned division via N-bit multiply-add". With
// l = floor(log2 d), one of the two N-bit numbers nearest to 2^(N + l) / d always serves: the
// larger as it is, and the smaller if the dividend is first raised by 1.
#include "jit/math/reciprocals.hpp"

#include <limits>

#include "jit/ir/arithmetic.hpp"
#include "jit/ir/substitute.hpp"

namespace ingot::math {
namespace {

using ir::Id;
using ir::Instr;
using ir::Op;
using ir::Type;
using ir::Value;

constexpr dim_t low_half = 0xFFFFFFFF;

Value floor_log2(Value d) {
  Value log = constant(d, 0);
  for (int step = 32; step > 0; step /= 2) log = select(shr_u(d, log + step) != 0, log + step, log);
  return log;
}

// (2^127 - 1) / d for d >= 2^63, by long division in digits of 32 bits. A digit that is guessed
// from the top of the divisor is at most 2 too large.
Value wide_reciprocal(Value d) {
  const Value top = shr_u(d, 32);
  Value rest = constant(d, std::numeric_limits<dim_t>::max());
  Value quotient = constant(d, 0);
  for (int place = 0; place < 2; ++place) {
    Value digit = min(div_u(rest, top), low_half);
    for (int correction = 0; correction < 2; ++correction) {
      const Value spare = rest - digit * top;
      const Value exceeds = less_u((spare << 32) | low_half, mul_wide(digit, d));
      digit = select(exceeds & (spare <= low_half), digit - 1, digit);
    }
    rest = ((rest << 32) | low_half) - digit * d;
    quotient = (quotient << 32) | digit;
  }
  return quotient;
}

// The high 64 bits of a * b + c, all unsigned.
Value high_multiply_add(Value a, Value b, Value c) {
  const Value a_high = shr_u(a, 32);
  const Value b_high = shr_u(b, 32);
  const Value lowest = shr_u(mul_wide(a, b) + (c & low_half), 32);
  const Value middle = mul_wide(a_high, b) + lowest + shr_u(c, 32);
  const Value carry = shr_u(mul_wide(a, b_high) + (middle & low_half), 32);
  return mul_wide(a_high, b_high) + shr_u(middle, 32) + carry;
}

Value unsigned_quotient(Value a, Value b, bool branches) {
  const bool is_wide = a.type() == Type::i64;
  // A division that a region skips may have a zero divisor, but this part is hoisted out of it.
  const Value nonzero = select(b == 0, 1, b);
  const Value d = is_wide ? nonzero : zero_extend(nonzero);
  const Value log = floor_log2(d);
  const Value power = 1 << log;
  const Value below = is_wide ? wide_reciprocal(d << (63 - log)) : div_u((power << 32) - 1, d);
  const Value error = (is_wide ? constant(d, 0) : power << 32) - below * d;
  const Value rounds_up = less_u(power, error);
  const Value factor = select(rounds_up, below + 1, below);
  const Value addend = select(rounds_up, 0, below);
  const auto product = [&] {
    if (is_wide) return shr_u(high_multiply_add(a, factor, addend), log);
    return convert(shr_u(mul_wide(zero_extend(a), factor) + addend, log + 32), Type::i32);
  };
  return branches && is_wide ? a.builder->when(d != power, shr_u(a, log), product) : product();
}

// One that `branches` only shifts for a power of two, which is worth it where a loop waits.
ir::Program quotient_function(Op op, Type type, bool branches) {
  ir::Builder builder;
  const Value a = builder.param(type);
  const Value b = builder.param(type);
  if (op == Op::div_u) return builder.finish({unsigned_quotient(a, b, branches)});
  const auto magnitude = [](Value x) { return select(x < 0, -x, x); };
  const Value quotient = unsigned_quotient(magnitude(a), magnitude(b), branches);
  return builder.finish({select((a ^ b) < 0, -quotient, quotient)});
}

}  // namespace

ir::Program with_reciprocals(ir::Program routine) {
  std::map<Id, ir::Substitute> quotients;
  for (Id id = 0; id < routine.code.size(); ++id) {
    const Instr& instr = routine.code[id];
    const auto [a, b, unused] = instr.in;
    const bool divides = (instr.op == Op::div || instr.op == Op::div_u) && is_integer(instr.type);
    if (!divides || instr.uniform() || routine.code[b].rate > ir::Rate::row) continue;
    // One lane alone waits less for a divider than for the longer of these sequences.
    if (routine.hints.lanes == 1 && (instr.op == Op::div || instr.type == Type::i64)) continue;
    quotients[id] = {quotient_function(instr.op, instr.type, routine.hints.recurrent), {a, b}};
  }
  return substituted(std::move(routine), quotients);
}

}  // namespace ingot::math
