#include "jit/asmjit/arithmetic.hpp"

#include <bit>

#include "jit/asmjit/convert.hpp"
#include "jit/support/check.hpp"

namespace ingot::x86 {
namespace {

using ir::Op;
using ir::Type;

// The predicates of vcmpps, none of which signals.
constexpr int equal = 0x00;
constexpr int unequal_or_unordered = 0x04;
constexpr int less = 0x11;
constexpr int less_or_equal = 0x12;

Opcode by_width(Type type, Opcode narrow, Opcode wide) { return is_wide(type) ? wide : narrow; }

Reg on_reals(Machine& m, Op op, Type type, Reg a, Reg b) {
  const Opcode compare = by_width(type, kIdVcmpps, kIdVcmppd);
  switch (op) {
    case Op::add: return m.op(by_width(type, kIdVaddps, kIdVaddpd), a, b);
    case Op::sub: return m.op(by_width(type, kIdVsubps, kIdVsubpd), a, b);
    case Op::mul: return m.op(by_width(type, kIdVmulps, kIdVmulpd), a, b);
    case Op::div: return m.op(by_width(type, kIdVdivps, kIdVdivpd), a, b);
    case Op::min: return m.op(by_width(type, kIdVminps, kIdVminpd), a, b);
    case Op::max: return m.op(by_width(type, kIdVmaxps, kIdVmaxpd), a, b);
    case Op::eq: return m.op(compare, a, b, equal);
    case Op::ne: return m.op(compare, a, b, unequal_or_unordered);
    case Op::lt: return m.op(compare, a, b, less);
    default:
      check(op == Op::le, "not an operation on reals");
      return m.op(compare, a, b, less_or_equal);
  }
}

Reg multiply_64(Machine& m, Reg a, Reg b, std::optional<std::uint64_t> known) {
  Reg cross = m.op(kIdVpmuludq, m.with_immediate(kIdVpsrlq, a, 32), b);
  if (!known || *known >> 32 != 0) {
    const Reg b_high = known ? m.splat64(*known >> 32) : m.with_immediate(kIdVpsrlq, b, 32);
    cross = m.op(kIdVpaddq, cross, m.op(kIdVpmuludq, a, b_high));
  }
  const Reg high = m.with_immediate(kIdVpsllq, cross, 32);
  return m.op(kIdVpaddq, m.op(kIdVpmuludq, a, b), high);
}

Reg shift(Machine& m, Op op, Type type, Reg a, Reg count, std::optional<std::uint64_t> known) {
  if (op == Op::shr_s && is_wide(type)) {
    // Shift zeros in, then extend the sign from where it has arrived.
    const Reg sign = known ? m.splat64(sign_mask(type) >> (*known & 63))
                           : m.op(kIdVpsrlvq, m.splat64(sign_mask(type)), count);
    const Reg shifted = shift(m, Op::shr_u, type, a, count, known);
    return m.op(kIdVpsubq, m.op(kIdVpxor, shifted, sign), sign);
  }
  const auto by = [&](Opcode immediate, Opcode variable) {
    return known ? m.with_immediate(immediate, a, static_cast<int>(*known & 63))
                 : m.op(variable, a, count);
  };
  if (op == Op::shr_s) return by(kIdVpsrad, kIdVpsravd);
  if (op == Op::shl) return is_wide(type) ? by(kIdVpsllq, kIdVpsllvq) : by(kIdVpslld, kIdVpsllvd);
  return is_wide(type) ? by(kIdVpsrlq, kIdVpsrlvq) : by(kIdVpsrld, kIdVpsrlvd);
}

// An f64 quotient of 32-bit integers never rounds across a whole number.
Reg divide_32(Machine& m, Op op, Reg a, Reg b) {
  const auto as_real = [&](Reg x, std::size_t half) {
    return op == Op::div ? widen(m, Type::i32, Type::f64, x, half) : unsigned_to_f64(m, x, half);
  };
  std::array<Reg, 2> quotients{};
  for (std::size_t half = 0; half < quotients.size(); ++half) {
    const Reg dividend = as_real(a, half);
    const Reg quotient = m.op(kIdVdivpd, dividend, as_real(b, half));
    quotients[half] = low_word_of(m, unary(m, Op::trunc, Type::f64, quotient));
  }
  return narrow(m, Type::i64, Type::i32, quotients[0], quotients[1]);
}

Reg divide_64(Machine& m, Op op, Reg a, Reg b) {
  const Memory dividends = scratch_slot(ScratchSlot::first);
  const Memory divisors = scratch_slot(ScratchSlot::second);
  m.store(kIdVmovaps, dividends, a);
  m.store(kIdVmovaps, divisors, b);
  Reg result = no_reg;
  for (int lane = 0; lane < 4; ++lane) {
    const Reg dividend = m.load_scalar(kIdMov, dividends + lane * 8L);
    const Reg divisor = m.load_scalar(kIdMov, divisors + lane * 8L);
    const Reg quotient = m.broadcast(m.scalar(op == Op::div ? kIdIdiv : kIdDiv, dividend, divisor));
    result = lane == 0 ? quotient : m.op(kIdVblendpd, result, quotient, 1 << lane);
  }
  return result;
}

Reg bit_and(Machine& m, Reg a, Reg b) {
  if (m[a].complement != no_reg) return m.op(kIdVpandn, m[a].complement, b);
  if (m[b].complement != no_reg) return m.op(kIdVpandn, m[b].complement, a);
  return m.op(kIdVpand, a, b);
}

Reg on_integers(Machine& m, Op op, Type type, Reg a, Reg b, std::optional<std::uint64_t> known) {
  const bool wide = is_wide(type);
  const Opcode equals = by_width(type, kIdVpcmpeqd, kIdVpcmpeqq);
  const Opcode greater = by_width(type, kIdVpcmpgtd, kIdVpcmpgtq);
  switch (op) {
    case Op::add: return m.op(by_width(type, kIdVpaddd, kIdVpaddq), a, b);
    case Op::sub: return m.op(by_width(type, kIdVpsubd, kIdVpsubq), a, b);
    case Op::mul:
      if (known && std::has_single_bit(*known)) {
        return shift(m, Op::shl, type, a, no_reg, std::countr_zero(*known));
      }
      return wide ? multiply_64(m, a, b, known) : m.op(kIdVpmulld, a, b);
    case Op::mul_wide: return m.op(kIdVpmuludq, a, b);
    case Op::min: return wide ? select(m, m.op(greater, a, b), b, a) : m.op(kIdVpminsd, a, b);
    case Op::max: return wide ? select(m, m.op(greater, a, b), a, b) : m.op(kIdVpmaxsd, a, b);
    case Op::div:
    case Op::div_u: return wide ? divide_64(m, op, a, b) : divide_32(m, op, a, b);
    case Op::bit_and: return bit_and(m, a, b);
    case Op::bit_or: return m.op(kIdVpor, a, b);
    case Op::bit_xor: return known && b == m.splat32(~0U) ? m.complement(a) : m.op(kIdVpxor, a, b);
    case Op::eq: return m.op(equals, a, b);
    case Op::ne: return m.complement(m.op(equals, a, b));
    case Op::lt: return m.op(greater, b, a);
    case Op::le: return m.complement(m.op(greater, a, b));
    default: return shift(m, op, type, a, b, known);
  }
}

}  // namespace

Reg splat(Machine& m, Type type, std::uint64_t bits) {
  if (type == Type::mask) return m.splat32(bits != 0 ? ~0U : 0);
  return is_wide(type) ? m.splat64(bits) : m.splat32(static_cast<std::uint32_t>(bits));
}

Reg unary(Machine& m, Op op, Type type, Reg a) {
  const auto round = [&](int direction) {
    constexpr int quietly = 8;
    return m.with_immediate(by_width(type, kIdVroundps, kIdVroundpd), a, direction | quietly);
  };
  switch (op) {
    case Op::sqrt: return m.op(by_width(type, kIdVsqrtps, kIdVsqrtpd), a);
    case Op::neg: return m.op(kIdVxorps, a, splat(m, type, sign_mask(type)));
    case Op::abs: return m.op(kIdVandps, a, splat(m, type, sign_mask(type) - 1));
    case Op::rint: return round(0);
    case Op::floor: return round(1);
    case Op::ceil: return round(2);
    default: check(op == Op::trunc, "not a unary operation"); return round(3);
  }
}

Reg binary(Machine& m, Op op, Type type, Reg a, Reg b, std::optional<std::uint64_t> known) {
  return is_real(type) ? on_reals(m, op, type, a, b) : on_integers(m, op, type, a, b, known);
}

Reg fused(Machine& m, Type type, Signs signs, Reg a, Reg b, Reg c) {
  constexpr std::array<std::array<Opcode, 4>, 2> opcodes{{
      {kIdVfmadd213ps, kIdVfmsub213ps, kIdVfnmadd213ps, kIdVfnmsub213ps},
      {kIdVfmadd213pd, kIdVfmsub213pd, kIdVfnmadd213pd, kIdVfnmsub213pd},
  }};
  const std::size_t variant = (signs.negate_product ? 2U : 0U) + (signs.negate_addend ? 1U : 0U);
  return m.emit({.kind = InstructionKind::fused,
                 .opcode = opcodes[is_wide(type) ? 1 : 0][variant],
                 .in = {a, b, c}});
}

Reg select(Machine& m, Reg mask, Reg yes, Reg no) {
  if (m[mask].complement != no_reg) return select(m, m[mask].complement, no, yes);
  if (m[no].pooled && no == m.splat32(0)) return m.op(kIdVpand, mask, yes);
  if (m[yes].pooled && yes == m.splat32(0)) return m.op(kIdVpandn, mask, no);
  return m.emit({.folds = Folds::second, .opcode = kIdVblendvps, .in = {no, yes, mask}});
}

}  // namespace ingot::x86
