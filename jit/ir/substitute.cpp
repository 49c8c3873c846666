#include "jit/ir/substitute.hpp"

#include "jit/ir/builder.hpp"
#include "jit/ir/tidy.hpp"

namespace ingot::ir {
namespace {

// Appends an instruction whose operands have moved, and returns its place.
Id append(std::vector<Instr>& code, Instr instr, const std::vector<Id>& moved) {
  for (Id& operand : instr.in) {
    if (operand != no_id) operand = moved[operand];
  }
  code.push_back(instr);
  return static_cast<Id>(code.size() - 1);
}

Id append(std::vector<Instr>& code, const Substitute& substitute, const std::vector<Id>& moved) {
  const auto& [function, arguments] = substitute;
  std::vector<Id> inlined;
  inlined.reserve(function.code.size());
  for (const Instr& instr : function.code) {
    inlined.push_back(instr.op == Op::param ? moved[arguments[instr.imm]]
                                            : append(code, instr, inlined));
  }
  return inlined[function.results[0]];
}

}  // namespace

Program substituted(Program routine, const std::map<Id, Substitute>& substitutes) {
  if (substitutes.empty()) return routine;
  std::vector<Instr> code;
  std::vector<Id> moved;
  moved.reserve(routine.code.size());
  for (Id id = 0; id < routine.code.size(); ++id) {
    const auto found = substitutes.find(id);
    moved.push_back(found != substitutes.end() ? append(code, found->second, moved)
                                               : append(code, routine.code[id], moved));
  }
  routine.code = std::move(code);
  // Value numbering must not find what is dead, or it would leave a substitute's regions empty.
  tidy(routine);
  // Inlining finds the new instructions' rates, and hoists those that are uniform.
  Builder builder;
  builder.call(routine, {});
  return builder.finish({}, routine.hints);
}

}  // namespace ingot::ir
