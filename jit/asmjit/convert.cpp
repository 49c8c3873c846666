#include "jit/asmjit/convert.hpp"

#include "jit/asmjit/arithmetic.hpp"

namespace ingot::x86 {
namespace {

using ir::Op;
using ir::Type;

constexpr int high_words = 0b10101010;

Reg from_half(Machine& m, Opcode opcode, Reg a, std::size_t half) {
  return m.shared({.xmm = xmm_first, .opcode = opcode, .in = {m.half(a, half), no_reg, no_reg}});
}

// Each word becomes the fraction of an f64 whose last place is the word's. Removing the exponents'
// share is exact, so the final sum is the only rounding.
Reg i64_to_f64(Machine& m, Reg a) {
  const Reg low = m.op(kIdVpblendd, a, m.splat64(0x1p52), high_words);
  const Reg high = m.op(kIdVpxor, m.with_immediate(kIdVpsrlq, a, 32), m.splat64(0x1p84 + 0x1p63));
  return m.op(kIdVaddpd, m.op(kIdVsubpd, high, m.splat64(0x1p84 + 0x1p63 + 0x1p52)), low);
}

// Beyond 2^53 the low bits become one sticky bit, so that only the step from f64 to f32 rounds.
Reg i64_to_sticky_f64(Machine& m, Reg a) {
  const Reg low_bits = m.splat64(std::uint64_t{0x7FF});
  const Reg sticky = m.op(kIdVpaddq, m.op(kIdVpand, a, low_bits), low_bits);
  const Reg shortened = m.op(kIdVpandn, low_bits, m.op(kIdVpor, a, sticky));
  const Reg biased = m.op(kIdVpaddq, a, m.splat64(std::uint64_t{1} << 53));
  const Reg fits = m.op(kIdVpcmpeqq, m.with_immediate(kIdVpsrlq, biased, 54), m.splat32(0));
  return i64_to_f64(m, select(m, fits, a, shortened));
}

Reg f64_to_i64(Machine& m, Reg a) {
  const Reg whole = unary(m, Op::trunc, Type::f64, a);
  const Reg high = unary(m, Op::floor, Type::f64, m.op(kIdVmulpd, whole, m.splat64(0x1p-32)));
  const Reg low = low_word_of(m, fused(m, Type::f64, {}, high, m.splat64(-0x1p32), whole));
  return m.op(kIdVpblendd, low, m.with_immediate(kIdVpsllq, low_word_of(m, high), 32), high_words);
}

}  // namespace

Reg low_word_of(Machine& m, Reg whole) { return m.op(kIdVaddpd, whole, m.splat64(0x1.8p52)); }

Reg convert(Machine& m, Type from, Type to, Reg a) {
  if (is_wide(from)) return is_real(to) ? i64_to_f64(m, a) : f64_to_i64(m, a);
  return m.op(is_real(to) ? kIdVcvtdq2ps : kIdVcvttps2dq, a);
}

Reg widen(Machine& m, Type from, Type to, Reg a, std::size_t half) {
  if (!is_real(from)) return from_half(m, is_real(to) ? kIdVcvtdq2pd : kIdVpmovsxdq, a, half);
  const Reg real = from_half(m, kIdVcvtps2pd, a, half);
  return is_real(to) ? real : f64_to_i64(m, real);
}

Reg unsigned_to_f64(Machine& m, Reg a, std::size_t half) {
  const Reg shifter = m.splat64(0x1p52);
  return m.op(kIdVsubpd, m.op(kIdVpor, from_half(m, kIdVpmovzxdq, a, half), shifter), shifter);
}

Reg narrow(Machine& m, Type from, Type to, Reg low, Reg high) {
  if (!is_real(from) && !is_real(to)) {
    const Reg even_words = m.shared({.folds = Folds::second,
                                     .opcode = kIdVshufps,
                                     .in = {low, high, no_reg},
                                     .immediate = 0b10'00'10'00});
    return m.shared(
        {.opcode = kIdVpermpd, .in = {even_words, no_reg, no_reg}, .immediate = 0b11'01'10'00});
  }
  const auto packed = [&](Reg a) {
    return m.emit({.xmm = xmm_out,
                   .opcode = is_real(to) ? kIdVcvtpd2ps : kIdVcvttpd2dq,
                   .in = {is_real(from) ? a : i64_to_sticky_f64(m, a), no_reg, no_reg}});
  };
  return m.emit({.xmm = xmm_second,
                 .opcode = kIdVinsertf128,
                 .in = {packed(low), packed(high), no_reg},
                 .immediate = 1});
}

}  // namespace ingot::x86
