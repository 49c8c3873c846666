#include "jit/asmjit/machine.hpp"

#include <bit>
#include <utility>

namespace ingot::x86 {
namespace {

// Which NaN an operation gives is unspecified, so floating-point sums and products commute too.
bool commutes(Opcode opcode) {
  switch (opcode) {
    case kIdVaddps:
    case kIdVaddpd:
    case kIdVmulps:
    case kIdVmulpd:
    case kIdVandps:
    case kIdVxorps:
    case kIdVpaddd:
    case kIdVpaddq:
    case kIdVpmulld:
    case kIdVpmuludq:
    case kIdVpminsd:
    case kIdVpmaxsd:
    case kIdVpand:
    case kIdVpor:
    case kIdVpxor:
    case kIdVpcmpeqd:
    case kIdVpcmpeqq: return true;
    default: return false;
  }
}

}  // namespace

Machine::Machine(Listing spare, bool is_wide)
    : listing_{.code = std::move(spare.code),
               .registers = std::move(spare.registers),
               .slot_bytes = is_wide ? wide_vector_bytes : vector_bytes},
      is_wide_(is_wide) {
  // Room costs nothing until it is used, but growing touches twice as many pages.
  constexpr std::size_t usual_length = 2048;
  listing_.code.clear();
  listing_.code.reserve(usual_length);
  listing_.registers.clear();
  listing_.registers.reserve(usual_length);
}

void Machine::append(Instruction instruction) {
  instruction.is_wide = is_wide_;
  listing_.code.push_back(instruction);
}

Reg Machine::new_register(const Register& description) {
  listing_.registers.push_back(description);
  return static_cast<Reg>(listing_.registers.size() - 1);
}

Reg Machine::emit(Instruction instruction, Bank bank) {
  instruction.out = new_register({.bank = bank});
  append(instruction);
  return instruction.out;
}

Reg Machine::shared(const Instruction& instruction, Bank bank) {
  const Memory& memory = instruction.memory;
  const Key key{instruction.opcode, instruction.in[0], instruction.in[1],
                memory.base,        memory.index,      instruction.immediate.value_or(0),
                memory.offset,      memory.shift};
  const auto [entry, fresh] = shared_.try_emplace(key);
  if (fresh) {
    entry->second = emit(instruction, bank);
    shared_in_order_.push_back(entry);
  }
  return entry->second;
}

void Machine::effect(Instruction instruction) {
  instruction.kind = InstructionKind::effect;
  append(instruction);
}

Memory Machine::pooled(std::span<const std::uint32_t> words) {
  auto& pool = listing_.pool;
  const auto offset = static_cast<std::int32_t>(pool.size() * sizeof pool[0]);
  pool.insert(pool.end(), words.begin(), words.end());
  // Repeating the words fills both halves of a wide constant.
  for (std::size_t i = 0; std::ssize(pool) * 4 % listing_.slot_bytes != 0; ++i)
    pool.push_back(words[i % words.size()]);
  return {.space = Memory::Space::pool, .offset = offset};
}

Reg Machine::constant(const Words& words) {
  const auto [entry, fresh] = constants_.try_emplace(words);
  if (fresh) entry->second = new_register({.bank = Bank::vector, .pooled = pooled(words).offset});
  return entry->second;
}

Reg Machine::splat32(std::uint32_t bits) { return splat64(std::uint64_t{bits} << 32 | bits); }
Reg Machine::splat64(double value) { return splat64(std::bit_cast<std::uint64_t>(value)); }

Reg Machine::splat64(std::uint64_t bits) {
  return constant(std::bit_cast<Words>(std::array{bits, bits, bits, bits}));
}

Reg Machine::op(Opcode opcode, Reg a) {
  return emit({.folds = Folds::first, .opcode = opcode, .in = {a, no_reg, no_reg}});
}

Reg Machine::op(Opcode opcode, Reg a, Reg b, std::optional<int> immediate) {
  return emit({.folds = commutes(opcode) ? Folds::either : Folds::second,
               .opcode = opcode,
               .in = {a, b, no_reg},
               .immediate = immediate});
}

Reg Machine::with_immediate(Opcode opcode, Reg a, int immediate) {
  return emit({.opcode = opcode, .in = {a, no_reg, no_reg}, .immediate = immediate});
}

Reg Machine::load(Opcode opcode, Memory from, Xmm xmm) {
  return emit({.xmm = xmm, .opcode = opcode, .memory = from});
}

void Machine::store(Opcode opcode, Memory to, Reg value, Xmm xmm) {
  effect({.xmm = xmm, .opcode = opcode, .in = {value, no_reg, no_reg}, .memory = to});
}

Reg Machine::complement(Reg a) {
  if ((*this)[a].complement != no_reg) return (*this)[a].complement;
  const Reg result = op(kIdVpxor, a, splat32(~0U));
  listing_.registers[result].complement = a;
  return result;
}

Reg Machine::half(Reg a, std::size_t which) {
  if (which == 0) return a;
  return shared(
      {.xmm = xmm_out, .opcode = kIdVextracti128, .in = {a, no_reg, no_reg}, .immediate = 1});
}

Reg Machine::broadcast(Reg scalar, bool is_whole) {
  const Reg low = emit({.xmm = xmm_out, .opcode = kIdVmovq, .in = {scalar, no_reg, no_reg}});
  return emit({.xmm = xmm_first,
               .opcode = is_whole ? kIdVpbroadcastq : kIdVpbroadcastd,
               .in = {low, no_reg, no_reg}});
}

Reg Machine::first_lane(Reg vector) {
  return emit({.xmm = xmm_first, .opcode = kIdVmovq, .in = {vector, no_reg, no_reg}}, Bank::scalar);
}

Reg Machine::number(std::int64_t value) {
  const Reg result = shared({.opcode = kIdMov, .immediate = value}, Bank::scalar);
  listing_.registers[result].known = value;
  return result;
}

Instruction Machine::on_scalars(InstructionKind kind, Opcode opcode, Reg a, Reg b) const {
  const auto known = (*this)[b].known;
  if (known && std::in_range<std::int32_t>(*known)) {
    return {.kind = kind, .opcode = opcode, .in = {a, no_reg, no_reg}, .immediate = known};
  }
  return {.kind = kind, .opcode = opcode, .in = {a, b, no_reg}};
}

Reg Machine::scalar(Opcode opcode, Reg a, Reg b) {
  if (opcode == kIdDiv || opcode == kIdIdiv) {
    return emit({.kind = InstructionKind::divide, .opcode = opcode, .in = {a, b, no_reg}},
                Bank::scalar);
  }
  if ((opcode == kIdAdd || opcode == kIdImul) && (*this)[a].known) std::swap(a, b);
  const auto known = (*this)[b].known;
  if (opcode == kIdAdd && known == 0) return a;
  if (opcode == kIdImul && known == 0) return b;
  if (opcode == kIdImul && known == 1) return a;
  return shared(on_scalars(InstructionKind::update, opcode, a, b), Bank::scalar);
}

Reg Machine::remainder(Opcode division, Reg a, Reg b) {
  return emit({.kind = InstructionKind::remainder, .opcode = division, .in = {a, b, no_reg}},
              Bank::scalar);
}

Reg Machine::choose(Opcode conditional_move, Reg a, Reg b) {
  compare(kIdCmp, a, b);
  return emit({.kind = InstructionKind::update, .opcode = conditional_move, .in = {a, b, no_reg}},
              Bank::scalar);
}

Reg Machine::address_of(Memory memory) {
  if (memory.space == Memory::Space::pointer) {
    if (memory.index != no_reg && (*this)[memory.index].known == 0) memory.index = no_reg;
    if (memory.index == no_reg && memory.offset == 0) return memory.base;
  }
  return shared({.opcode = kIdLea, .memory = memory}, Bank::scalar);
}

Reg Machine::load_scalar(Opcode opcode, Memory from) {
  return emit({.opcode = opcode, .memory = from}, Bank::scalar);
}

void Machine::compare(Opcode opcode, Reg a, Reg b, Xmm halves) {
  Instruction comparison = on_scalars(InstructionKind::effect, opcode, a, b);
  comparison.xmm = halves;
  effect(comparison);
}

Reg Machine::copy(Reg value) {
  return emit({.kind = InstructionKind::move, .in = {value, no_reg, no_reg}}, (*this)[value].bank);
}

Reg Machine::variable(Reg initial) {
  const Reg result = copy(initial);
  listing_.registers[result].variable = true;
  return result;
}

void Machine::assign(Reg variable, Reg value) {
  append({.kind = InstructionKind::move, .out = variable, .in = {value, no_reg, no_reg}});
}

void Machine::advance(Reg variable, std::int64_t amount) {
  assign(variable,
         emit(on_scalars(InstructionKind::update, kIdAdd, variable, number(amount)), Bank::scalar));
}

void Machine::bind(Label label) {
  append({.kind = InstructionKind::label, .immediate = static_cast<std::int64_t>(label)});
}

void Machine::jump(Opcode opcode, Label label) {
  append({.kind = InstructionKind::jump,
          .opcode = opcode,
          .immediate = static_cast<std::int64_t>(label)});
}

void Machine::begin(InstructionKind block, float frequency) {
  append({.kind = block, .frequency = frequency});
  open_blocks_.push_back(shared_in_order_.size());
}

void Machine::end() {
  append({.kind = InstructionKind::end_block});
  for (; shared_in_order_.size() > open_blocks_.back(); shared_in_order_.pop_back()) {
    shared_.erase(shared_in_order_.back());
  }
  open_blocks_.pop_back();
}

}  // namespace ingot::x86
