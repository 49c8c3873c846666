#include "jit/asmjit/translator.hpp"

#include <bit>

#include "jit/asmjit/arithmetic.hpp"
#include "jit/asmjit/convert.hpp"
#include "jit/ir/demands.hpp"
#include "jit/ir/executor.hpp"
#include "jit/ir/scalar.hpp"
#include "jit/support/check.hpp"

namespace ingot::x86 {

using ir::Id;
using ir::Instr;
using ir::Op;
using ir::Type;

Translator::Translator(Machine& m, const ir::Program& routine, Reg call)
    : m_(m),
      routine_(routine),
      code_(routine.code),
      is_scalar_(is_scalar(routine)),
      arguments_(m.load_scalar(kIdMov, at(call) + offsetof(cpu::Call, arguments))),
      buffers_(m.load_scalar(kIdMov, at(call) + offsetof(cpu::Call, buffers))),
      on_multiplier_(__builtin_cpu_is("amd") ? additions_to_move(routine)
                                             : std::vector<bool>(routine.code.size())),
      held_(routine.code.size()),
      tables_(routine.tables.size()) {
  check(routine.params.empty(), "asmjit was given a function, not a routine");
}

void Translator::call_section() {
  for (Id id = 0; id < routine_.row_start; ++id) translate(id);
}

// Hoists the loop-invariant parts of addresses: they are emitted here, and `Machine::shared` finds
// them again inside the loops.
void Translator::row_section(Reg row) {
  row_ = row;
  for (Id id = routine_.row_start; id < routine_.lane_start; ++id) translate(id);
  for (Id id = routine_.lane_start; id < code_.size(); ++id) {
    if (is_strided_access(code_[id])) row_address(code_[id]);
    if (code_[id].op == Op::gather) buffer(code_[id]);
  }
}

void Translator::lane_section(Trip trip) {
  trip_ = &trip;
  for (Id id = routine_.lane_start; id < code_.size(); ++id) {
    held_[id] = {};
    const Instr& instr = code_[id];
    if (is_strided_access(instr) && code_[instr.in[0]].rate == ir::Rate::step &&
        code_[instr.in[1]].rate != ir::Rate::step) {
      m_.address_of(trip_address(instr));
    }
  }
  for (Id id = routine_.lane_start; id < code_.size(); ++id) translate(id);
  flush_loads();
  trip_ = nullptr;
}

void Translator::translate(Id id) {
  const Instr& instr = code_[id];
  switch (instr.op) {
    case Op::carry:
    case Op::next: return;
    case Op::loop:
    case Op::region: open_block(id); return;
    case Op::end: close_block(id); return;
    case Op::prefetch: trip_->prefetch(elements(instr)); return;
    case Op::store: return is_scalar_ ? store_uniform(instr) : write(id);
    case Op::constant:
      held_[id] = {Parts(splat(m_, instr.type, instr.imm)), is_wide(instr.type)};
      if (instr.type == Type::i64) held_[id].scalar = m_.number(static_cast<dim_t>(instr.imm));
      if (instr.type == Type::i32 && is_scalar_)
        held_[id].scalar = m_.number(static_cast<std::int32_t>(instr.imm));
      return;
    default: break;
  }
  if (instr.op == Op::load && !instr.uniform()) {
    waiting_loads_.push_back(id);
  } else if (on_multiplier_[id]) {
    held_[id] = multiplied_by_one(instr);
  } else if (const auto scalar = has_scalar(instr) ? on_scalars(instr) : std::nullopt) {
    hold_scalar(id, *scalar);
  } else {
    held_[id] = on_vectors(instr);
    held_[id].scalar = has_scalar(instr) ? m_.first_lane(held_[id].parts[0]) : no_reg;
  }
}

const Translator::Held& Translator::held(Id id) {
  if (held_[id].parts.size() == 0) {
    held_[id] = {trip_->load(elements(code_[id]), half_of(routine_, id)), is_wide(code_[id].type)};
  }
  return held_[id];
}

std::optional<std::uint64_t> Translator::known(Id id) const {
  if (code_[id].op != Op::constant) return {};
  return code_[id].imm;
}

std::size_t Translator::parts_of(const Instr& instr, bool wide) const {
  return instr.uniform() ? 1 : trip_->groups() * (wide ? 2 : 1);
}

template <class Make>
Translator::Held Translator::each_part(const Instr& instr, bool wide, Make make) {
  Held result{.wide = wide};
  for (std::size_t i = 0; i < parts_of(instr, wide); ++i) result.parts.push_back(make(i));
  return result;
}

Parts Translator::mask(Id id, bool wide) {
  const Held& source = held(id);
  const Parts& parts = source.parts;
  if (source.wide == wide || code_[id].uniform()) return parts;
  return each_part(code_[id], wide,
                   [&](std::size_t i) {
                     return wide ? widen(m_, Type::i32, Type::i64, parts[i / 2], i % 2)
                                 : narrow(m_, Type::i64, Type::i32, parts[2 * i], parts[2 * i + 1]);
                   })
      .parts;
}

Translator::Held Translator::on_vectors(const Instr& instr) {
  switch (instr.op) {
    case Op::lane: return {trip_->lanes(), true};
    case Op::bitcast: return held(instr.in[0]);
    case Op::convert: return conversion(instr);
    case Op::fma: return fused_multiply_add(instr);
    case Op::argument:
    case Op::lookup:
    case Op::gather:
    case Op::load: return read(instr);
    default: break;
  }
  if (instr.type == Type::mask && info(instr.op).rule != ir::Rule::compare) {
    return mask_logic(instr);
  }
  return arithmetic(instr);
}

Translator::Held Translator::arithmetic(const Instr& instr) {
  Id left = instr.in[0];
  Id right = instr.in[1];
  if (instr.op == Op::select) {
    const Parts chooser = mask(left, is_wide(instr.type));
    const Parts& yes = held(right).parts;
    const Parts& no = held(instr.in[2]).parts;
    return each_part(instr, is_wide(instr.type),
                     [&](std::size_t i) { return select(m_, chooser[i], yes[i], no[i]); });
  }
  const Type type = code_[left].type;
  if (instr.op == Op::mul && known(left)) std::swap(left, right);
  const Parts& a = held(left).parts;
  if (right == ir::no_id) {
    return each_part(instr, is_wide(type),
                     [&](std::size_t i) { return unary(m_, instr.op, type, a[i]); });
  }
  const Parts& b = held(right).parts;
  return each_part(instr, is_wide(type), [&](std::size_t i) {
    return binary(m_, instr.op, type, a[i], b[i], known(right));
  });
}

Translator::Held Translator::fused_multiply_add(const Instr& instr) {
  Signs signs;
  const auto unnegated = [&](Id id, bool& negated) -> const Parts& {
    const bool negates = code_[id].op == Op::neg && !code_[id].uniform();
    negated = negated != negates;
    return held(negates ? code_[id].in[0] : id).parts;
  };
  const Parts& a = unnegated(instr.in[0], signs.negate_product);
  const Parts& b = unnegated(instr.in[1], signs.negate_product);
  const Parts& c = unnegated(instr.in[2], signs.negate_addend);
  return each_part(instr, is_wide(instr.type),
                   [&](std::size_t i) { return fused(m_, instr.type, signs, a[i], b[i], c[i]); });
}

// An addition or subtraction, exactly, on the ports that multiply.
Translator::Held Translator::multiplied_by_one(const Instr& instr) {
  const Parts& a = held(instr.in[0]).parts;
  const Parts& b = held(instr.in[1]).parts;
  const Reg one =
      is_wide(instr.type) ? m_.splat64(1.0) : m_.splat32(std::bit_cast<std::uint32_t>(1.0F));
  return each_part(instr, is_wide(instr.type), [&](std::size_t i) {
    return fused(m_, instr.type, {.negate_product = instr.op == Op::sub}, b[i], one, a[i]);
  });
}

Translator::Held Translator::conversion(const Instr& instr) {
  const Type from = code_[instr.in[0]].type;
  const Type to = instr.type;
  const Parts& a = held(instr.in[0]).parts;
  return each_part(instr, is_wide(to), [&](std::size_t i) {
    if (is_wide(from) == is_wide(to)) return convert(m_, from, to, a[i]);
    return is_wide(to) ? widen(m_, from, to, a[i / 2], i % 2)
                       : narrow(m_, from, to, a[2 * i], a[2 * i + 1]);
  });
}

// The result is wide only if that needs no operand converted.
Translator::Held Translator::mask_logic(const Instr& instr) {
  bool wide = true;
  for (const Id id : instr.in) {
    if (id != ir::no_id && !code_[id].uniform()) wide = wide && held(id).wide;
  }
  const Parts a = mask(instr.in[0], wide);
  const Parts b = mask(instr.in[1], wide);
  if (instr.op == Op::select) {
    const Parts c = mask(instr.in[2], wide);
    return each_part(instr, wide, [&](std::size_t i) { return select(m_, a[i], b[i], c[i]); });
  }
  return each_part(instr, wide, [&](std::size_t i) {
    return binary(m_, instr.op, Type::mask, a[i], b[i], known(instr.in[1]));
  });
}

}  // namespace ingot::x86
