// The translation of integers that are held in scalar registers. The high half of an i32 is
// undefined there.
#include "jit/asmjit/arithmetic.hpp"
#include "jit/asmjit/translator.hpp"
#include "jit/ir/scalar.hpp"

namespace ingot::x86 {

using ir::Id;
using ir::Instr;
using ir::Op;
using ir::Type;

bool Translator::has_scalar(const Instr& instr) const {
  return instr.uniform() && (instr.type == Type::i64 || (is_scalar_ && instr.type == Type::i32));
}

void Translator::hold_scalar(Id id, Reg scalar) {
  const bool wide = is_wide(code_[id].type);
  held_[id] = {Parts(m_.broadcast(scalar, wide)), wide, scalar};
}

Reg Translator::low_half(Id id) {
  const Instr& instr = code_[id];
  if (const auto bits = known(id)) return m_.number(static_cast<dim_t>(*bits & 0xFFFFFFFF));
  const bool keeps_it = (instr.op == Op::bit_and && known(instr.in[1]) == 0xFFFFFFFF) ||
                        (instr.op == Op::convert && is_integer(code_[instr.in[0]].type));
  if (keeps_it && is_scalar_) return low_half(instr.in[0]);
  return m_.shared({.xmm = xmm_all, .opcode = kIdMov, .in = {held_[id].scalar, no_reg, no_reg}},
                   Bank::scalar);
}

Reg Translator::extended(Id id, bool is_signed) {
  const Reg scalar = held_[id].scalar;
  if (is_wide(code_[id].type) || (is_signed && known(id))) return scalar;
  if (!is_signed) return low_half(id);
  return m_.shared({.xmm = xmm_first, .opcode = kIdMovsxd, .in = {scalar, no_reg, no_reg}},
                   Bank::scalar);
}

std::optional<Reg> Translator::on_scalars(const Instr& instr) {
  const auto operand = [&](std::size_t i) { return held_[instr.in[i]].scalar; };
  const auto whole = [&](std::size_t i) { return extended(instr.in[i], instr.op != Op::shr_u); };
  const auto apply = [&](Opcode opcode) { return m_.scalar(opcode, operand(0), operand(1)); };
  const auto divide = [&](const Instr& division, bool gives_remainder) {
    const bool is_signed = division.op == Op::div;
    const Reg dividend = extended(division.in[0], is_signed);
    const Reg divisor = extended(division.in[1], is_signed);
    const Opcode opcode = is_signed ? kIdIdiv : kIdDiv;
    return gives_remainder ? m_.remainder(opcode, dividend, divisor)
                           : m_.scalar(opcode, dividend, divisor);
  };
  const auto shift = [&](Opcode by_constant, Opcode by_register) -> std::optional<Reg> {
    const Reg a = instr.op == Op::shl ? operand(0) : whole(0);
    if (const auto count = known(instr.in[1]))
      return m_.scalar(by_constant, a, m_.number(static_cast<dim_t>(*count & 63)));
    if (!is_scalar_ || !__builtin_cpu_supports("bmi2")) return {};
    return m_.emit({.opcode = by_register, .in = {a, operand(1), no_reg}}, Bank::scalar);
  };
  if (const Instr* division = division_with_remainder(routine_, instr))
    return divide(*division, true);
  switch (instr.op) {
    case Op::argument:
      return m_.load_scalar(kIdMov, at(arguments_) + static_cast<dim_t>(instr.imm) * 8);
    case Op::row: return row_;
    case Op::add: return apply(kIdAdd);
    case Op::sub: return apply(kIdSub);
    case Op::mul: return apply(kIdImul);
    case Op::div:
    case Op::div_u: return divide(instr, false);
    case Op::bit_and: return apply(kIdAnd);
    case Op::bit_or: return apply(kIdOr);
    case Op::bit_xor: return apply(kIdXor);
    case Op::min: return m_.scalar_min(whole(0), whole(1));
    case Op::max: return m_.scalar_max(whole(0), whole(1));
    case Op::shl: return shift(kIdShl, kIdShlx);
    case Op::shr_s: return shift(kIdSar, kIdSarx);
    case Op::shr_u: return shift(kIdShr, kIdShrx);
    default: return is_scalar_ ? in_scalar_routine(instr) : std::nullopt;
  }
}

// What is worth keeping out of the vector registers only where a loop waits for it.
std::optional<Reg> Translator::in_scalar_routine(const Instr& instr) {
  const auto [a, b, c] = instr.in;
  const auto load = [&](Memory from) {
    return m_.load_scalar(is_wide(instr.type) ? kIdMov : kIdMovsxd, from);
  };
  switch (instr.op) {
    case Op::mul_wide: return m_.scalar(kIdImul, low_half(a), low_half(b));
    case Op::select:
      return m_.emit({.kind = InstructionKind::update,
                      .opcode = test_any(a).move_unless,
                      .in = {held_[b].scalar, held_[c].scalar, no_reg}},
                     Bank::scalar);
    case Op::convert:
      if (is_real(code_[a].type)) return {};
      return extended(a, true);
    case Op::load:
    case Op::gather:
      if (size_of(instr.storage) < 4) return {};
      return load(instr.op == Op::load
                      ? elements(instr).first
                      : at(buffer(instr), held_[a].scalar, shift_of(instr.storage)));
    default: return {};
  }
}

// Sets the flags by whether the mask holds in any lane.
Translator::Flags Translator::test_any(Id mask) {
  bool negated = false;
  for (; is_scalar_ && code_[mask].op == Op::bit_xor && known(code_[mask].in[1]) == 1;
       mask = code_[mask].in[0]) {
    negated = !negated;
  }
  const auto flags = [&](Flags plain, Flags opposite) { return negated ? opposite : plain; };
  constexpr Flags nonzero{kIdJz, kIdCmovz}, zero{kIdJnz, kIdCmovnz};
  const Instr& instr = code_[mask];
  if (!is_scalar_ || info(instr.op).rule != ir::Rule::compare || is_real(code_[instr.in[0]].type)) {
    const Parts& parts = held(mask).parts;
    Reg any = parts[0];
    for (std::size_t i = 1; i < parts.size(); ++i) any = m_.op(kIdVpor, any, parts[i]);
    m_.effect({.opcode = kIdVtestps, .in = {any, any, no_reg}});
    return flags(nonzero, zero);
  }
  const auto [a, b, unused] = instr.in;
  m_.compare(kIdCmp, held_[a].scalar, held_[b].scalar, is_wide(code_[a].type) ? xmm_none : xmm_all);
  switch (instr.op) {
    case Op::eq: return flags(zero, nonzero);
    case Op::ne: return flags(nonzero, zero);
    case Op::lt: return flags({kIdJge, kIdCmovge}, {kIdJl, kIdCmovl});
    default: return flags({kIdJg, kIdCmovg}, {kIdJle, kIdCmovle});
  }
}

void Translator::store_uniform(const Instr& store) {
  const Held& value = held(store.in[2]);
  const Memory to = elements(store).first;
  if (value.scalar == no_reg || size_of(store.storage) < 4)
    return store_lane(m_, store.storage, to, value.parts[0], 0);
  // The encoder has only two spare registers for the address and the value.
  m_.store(kIdMov, at(m_.address_of(to)), value.scalar,
           size_of(store.storage) == 4 ? xmm_first : xmm_none);
}

}  // namespace ingot::x86
