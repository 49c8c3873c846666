#include "jit/ir/scalar.hpp"

#include <algorithm>

#include "jit/ir/tidy.hpp"

namespace ingot::ir {

std::optional<Program> as_scalar(const Program& routine) {
  const auto tells_lanes_apart = [&](const Instr& instr) {
    if (instr.op != Op::load && instr.op != Op::store)
      return instr.op == Op::lane || instr.op == Op::prefetch;
    const Instr& stride = routine.code[instr.in[1]];
    return stride.op != Op::constant || stride.imm != 0;
  };
  if (routine.hints.lanes != 1 || std::ranges::any_of(routine.code, tells_lanes_apart)) return {};
  Program scalar = routine;
  scalar.hints = {.lanes = 1};
  auto& code = scalar.code;
  for (Id id = 0; id < code.size(); ++id) {
    code[id].rate = std::min(code[id].rate, Rate::step);
    if (code[id].op != Op::end || code[code[id].in[0]].op != Op::region) continue;
    // Inside a region, its mask holds.
    const Id mask = code[code[id].in[0]].in[0];
    for (Id next = id - 1; code[next].op == Op::next; --next) {
      const Instr& value = code[code[next].in[1]];
      if (value.op == Op::select && value.in[0] == mask) code[next].in[1] = value.in[1];
    }
  }
  tidy(scalar);
  return scalar;
}

bool is_scalar(const Program& routine) {
  return routine.hints.lanes == 1 && std::ranges::all_of(routine.code, &Instr::uniform);
}

const Instr* division_with_remainder(const Program& routine, const Instr& instr) {
  if (instr.op != Op::sub || !is_integer(instr.type)) return nullptr;
  const Instr& product = routine.code[instr.in[1]];
  if (product.op != Op::mul) return nullptr;
  const Instr& division = routine.code[product.in[0]];
  const bool matches = (division.op == Op::div || division.op == Op::div_u) &&
                       division.in[0] == instr.in[0] && division.in[1] == product.in[1];
  return matches ? &division : nullptr;
}

}  // namespace ingot::ir
