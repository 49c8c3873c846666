#include "jit/kernel/row_steps.hpp"

namespace ingot::jit {

Kernel renumbered(const Kernel& kernel, int first_scalar, int first_table) {
  Kernel step = kernel;
  const auto renumber = [&](ir::Program& function) {
    for (ir::Instr& instr : function.code) {
      if (instr.op == ir::Op::argument) instr.imm += static_cast<std::uint64_t>(first_scalar);
      if (instr.op == ir::Op::gather) instr.imm += static_cast<std::uint64_t>(first_table);
    }
  };
  // No other function of a map or a reduction reads either.
  renumber(step.body);
  renumber(step.reducer.finish);
  for (Pass& pass : step.reducer.passes) renumber(pass.conclude);
  if (step.reducer.retry) renumber(step.reducer.retry->pass.conclude);
  return step;
}

}  // namespace ingot::jit
