#include "jit/kernel/contraction.hpp"

#include <algorithm>

#include "jit/ir/arithmetic.hpp"

namespace ingot::jit {
namespace {

Factor factor_of(const Kernel& contraction, std::size_t feed) {
  ir::Builder whole;
  const ir::Program slice =
      whole.finish({whole.call(contraction.body, whole.params(contraction.body.params))[feed]});
  Factor factor{.map = {.scalars = contraction.scalars, .tables = contraction.tables}};
  ir::Builder b;
  ir::Values arguments;
  for (std::size_t i = 0; i < slice.params.size(); ++i) {
    const bool is_read = std::ranges::any_of(slice.code, [i](const ir::Instr& instr) {
      return instr.op == ir::Op::param && instr.imm == i;
    });
    arguments.push_back(is_read ? b.param(slice.params[i]) : b.bits(slice.params[i], 0));
    if (!is_read) continue;
    factor.inputs.push_back(i);
    factor.map.inputs.push_back(contraction.inputs[i]);
  }
  factor.map.body = b.finish(b.call(slice, arguments));
  factor.map.stores = {natural_storage(slice.result_types()[0])};
  const ir::Program& body = factor.map.body;
  factor.is_stored = body.code[body.results[0]].op == ir::Op::param && factor.inputs.size() == 1 &&
                     factor.map.inputs[0] == factor.map.stores[0];
  return factor;
}

// What a load would give after a store of the value.
ir::Value as_loaded(ir::Value value, ir::Storage storage) {
  const dim_t spare = 32 - 8 * size_of(storage);
  if (spare <= 0) return value;
  const bool is_signed = storage == ir::Storage::i8 || storage == ir::Storage::i16;
  return is_signed ? (value << spare) >> spare : shr_u(value << spare, spare);
}

}  // namespace

bool Factor::varies_along(const Axis& axis) const {
  return axis.extent > 1 &&
         std::ranges::any_of(inputs, [&](std::size_t input) { return axis.strides[input] != 0; });
}

Factors factors_of(const Kernel& contraction) {
  return {factor_of(contraction, 0), factor_of(contraction, 1)};
}

std::size_t first_epilogue_input(const Kernel& contraction) {
  const Reducer& reducer = contraction.reducer;
  const std::size_t usual = reducer.merge.results.size() + 1;
  return contraction.inputs.size() - (reducer.finish.params.size() - usual);
}

Kernel with_epilogue(const Kernel& contraction, const Kernel& map, const std::vector<bool>& is_sum,
                     bool keeps_sum) {
  ir::Program epilogue = map.body;
  for (ir::Instr& instr : epilogue.code) {
    if (instr.op == ir::Op::argument) instr.imm += static_cast<std::uint64_t>(contraction.scalars);
    if (instr.op == ir::Op::gather) instr.imm += static_cast<std::uint64_t>(contraction.tables);
  }
  Kernel fused = contraction;
  ir::Program& finish =
      fused.pattern == Pattern::transform ? fused.transform.finish : fused.reducer.finish;
  ir::Builder b;
  const ir::Value sum = b.call(finish, b.params(finish.params))[0];
  const ir::Value loaded = as_loaded(sum, contraction.outputs[0]);
  ir::Values arguments;
  for (std::size_t i = 0; i < map.inputs.size(); ++i) {
    arguments.push_back(is_sum[i] ? loaded : b.param(epilogue.params[i]));
    if (is_sum[i]) continue;
    fused.inputs.push_back(map.inputs[i]);
    fused.body.params.push_back(epilogue.params[i]);
  }
  ir::Values results = b.call(epilogue, arguments);
  fused.outputs = map.stores;
  if (keeps_sum) {
    results.push_back(sum);
    fused.outputs.push_back(contraction.outputs[0]);
  }
  finish = b.finish(results);
  fused.scalars += map.scalars;
  fused.tables += map.tables;
  return fused;
}

}  // namespace ingot::jit
