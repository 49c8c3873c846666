// The translation of addresses, split so that each part is computed as seldom as it changes.
#include "jit/asmjit/arithmetic.hpp"
#include "jit/asmjit/translator.hpp"
#include "jit/ir/demands.hpp"

namespace ingot::x86 {

using ir::Id;
using ir::Instr;
using ir::Op;
using ir::Rate;

namespace {

// These keep the constant terms of an offset within an instruction's 32-bit displacement.
constexpr int deepest_term = 4;
constexpr dim_t largest_folded_term = dim_t{1} << 20;

}  // namespace

Reg Translator::buffer(const Instr& access) {
  return m_.shared({.opcode = kIdMov, .memory = at(buffers_) + static_cast<dim_t>(access.imm) * 8},
                   Bank::scalar);
}

// Sums the terms of an offset that vary with a loop if `moving`, else the loop-invariant ones.
// Small constants go to `displacement` instead.
Reg Translator::sum_of_terms(Id offset, bool moving, dim_t& displacement, int depth) {
  const Instr& term = code_[offset];
  if (const auto value = static_cast<dim_t>(term.imm);
      term.op == Op::constant && value >= -largest_folded_term && value <= largest_folded_term) {
    displacement += value;
    return m_.number(0);
  }
  const bool moves = term.rate == Rate::step;
  if (term.op == Op::add && depth < deepest_term &&
      (moves || known(term.in[0]) || known(term.in[1]))) {
    const Reg left = sum_of_terms(term.in[0], moving, displacement, depth + 1);
    const Reg right = sum_of_terms(term.in[1], moving, displacement, depth + 1);
    return m_[left].known == 0 ? right : m_.scalar(kIdAdd, left, right);
  }
  return moves == moving ? held_[offset].scalar : m_.number(0);
}

Memory Translator::row_address(const Instr& access) {
  dim_t displacement = 0;
  const Reg fixed = sum_of_terms(access.in[0], false, displacement);
  const Reg base = m_.address_of(at(buffer(access), fixed, shift_of(access.storage)));
  return at(base) + displacement * size_of(access.storage);
}

// The address of an access at the trip's first lane.
Memory Translator::trip_address(const Instr& access) {
  Memory address = row_address(access);
  if (access.uniform()) return address;
  address.index = m_.scalar(kIdImul, trip_->first(), held_[access.in[1]].scalar);
  address.shift = static_cast<std::uint8_t>(shift_of(access.storage));
  return address;
}

Elements Translator::elements(const Instr& access) {
  Memory first = trip_address(access);
  if (code_[access.in[0]].rate == Rate::step) {
    dim_t already_counted = 0;
    const Reg moving = sum_of_terms(access.in[0], true, already_counted);
    first = at(m_.address_of(first), moving, shift_of(access.storage));
  }
  return {access.storage, first, held_[access.in[1]].scalar};
}

// Everything that reads memory, except the loads that wait for their first use.
Translator::Held Translator::read(const Instr& instr) {
  const bool wide = is_wide(instr.type);
  const auto uniform = [&](ir::Storage storage, Memory from) {
    return Held{Parts(load_uniform(m_, storage, from)), wide};
  };
  if (instr.op == Op::argument) {
    return uniform(natural_storage(instr.type), at(arguments_) + static_cast<dim_t>(instr.imm) * 8);
  }
  if (instr.op == Op::load) return uniform(instr.storage, elements(instr).first);
  const Held& index = held(instr.in[0]);
  if (instr.op == Op::lookup) {
    const Parts entries =
        lookup(m_, instr.type, routine_.tables[instr.imm], tables_[instr.imm], index.parts);
    return {instr.uniform() ? Parts(entries[0]) : entries, wide};
  }
  if (instr.uniform()) {
    return uniform(instr.storage, at(buffer(instr), index.scalar, shift_of(instr.storage)));
  }
  return {gather(m_, instr.storage, buffer(instr), index.parts, trip_->groups()), wide};
}

void Translator::write(Id store) {
  const Instr& instr = code_[store];
  const ir::Half half = half_of(routine_, store);
  if (half == ir::Half::second) return;
  flush_loads();
  const Parts& value = held(instr.in[2]).parts;
  const bool streams = is_streamed(routine_, instr);
  if (half == ir::Half::neither) return trip_->store(elements(instr), value, streams);
  trip_->store_interleaved(elements(instr), value, held(code_[store + 1].in[2]).parts, streams);
}

// No load may pass a store, which might overwrite its elements, or the edge of a block.
void Translator::flush_loads() {
  for (const Id id : waiting_loads_) held(id);
  waiting_loads_.clear();
}

}  // namespace ingot::x86
