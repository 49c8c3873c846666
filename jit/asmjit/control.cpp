// The translation of loops and skippable regions.
#include "jit/asmjit/translator.hpp"

namespace ingot::x86 {

using ir::Id;
using ir::Op;

namespace {

// Guesses for the register allocator, relative to the surrounding code.
constexpr float loop_frequency = 16;
constexpr float region_frequency = 0.25F;

}  // namespace

// A carry that is a scalar has changed, so its vector is made again.
void Translator::broadcast_carries(Id opener) {
  for (Id id = opener + 1; code_[id].op == Op::carry; ++id) {
    if (has_scalar(code_[id])) hold_scalar(id, held_[id].scalar);
  }
}

void Translator::open_block(Id opener) {
  flush_loads();
  for (Id id = opener + 1; code_[id].op == Op::carry; ++id) {
    const Held& initial = held(code_[id].in[0]);
    if (has_scalar(code_[id])) {
      hold_scalar(id, m_.variable(initial.scalar));
      continue;
    }
    held_[id].wide = initial.wide;
    for (std::size_t i = 0; i < parts_of(code_[id], initial.wide); ++i) {
      held_[id].parts.push_back(m_.variable(initial.parts[i]));
    }
  }
  const Block block{m_.new_label(), m_.new_label()};
  blocks_.push_back(block);
  const Id condition = code_[opener].in[0];
  if (code_[opener].op == Op::region) {
    m_.jump(test_any(condition).jump_unless, block.done);
    m_.begin(InstructionKind::begin_branch, region_frequency);
    return;
  }
  const Reg count = held_[condition].scalar;
  const Reg counter = m_.variable(m_.number(0));
  if (m_[count].known.value_or(0) <= 0) {
    m_.compare(kIdCmp, counter, count);
    m_.jump(kIdJge, block.done);
  }
  m_.begin(InstructionKind::begin_loop, loop_frequency);
  m_.bind(block.top);
  hold_scalar(opener, counter);
  broadcast_carries(opener);
}

void Translator::close_block(Id end) {
  flush_loads();
  const Id opener = code_[end].in[0];
  const Id unfinished = code_[end].in[1];
  const Block block = blocks_.back();
  blocks_.pop_back();

  // Carries change all at once, so a value that is itself a carry is saved first.
  std::vector<std::pair<Reg, Reg>> assignments;
  const auto assign = [&](Reg variable, Reg value) {
    assignments.emplace_back(variable, m_[value].variable ? m_.copy(value) : value);
  };
  for (Id next = end - 1; code_[next].op == Op::next; --next) {
    const Held& carry = held_[code_[next].in[0]];
    const Id source = code_[next].in[1];
    if (carry.scalar != no_reg) {
      assign(carry.scalar, held_[source].scalar);
      continue;
    }
    const Parts value =
        code_[source].type == ir::Type::mask ? mask(source, carry.wide) : held(source).parts;
    for (std::size_t i = 0; i < carry.parts.size(); ++i) assign(carry.parts[i], value[i]);
  }
  const Flags flags = unfinished != ir::no_id ? test_any(unfinished) : Flags{};
  for (const auto& [variable, value] : assignments) m_.assign(variable, value);

  if (code_[opener].op == Op::loop) {
    if (unfinished != ir::no_id) m_.jump(flags.jump_unless, block.done);
    const Reg counter = held_[opener].scalar;
    m_.advance(counter, 1);
    m_.compare(kIdCmp, counter, held_[code_[opener].in[0]].scalar);
    m_.jump(kIdJl, block.top);
  }
  m_.end();
  m_.bind(block.done);
  broadcast_carries(opener);
}

}  // namespace ingot::x86
