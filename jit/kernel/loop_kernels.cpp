#include "jit/kernel/loop_kernels.hpp"

#include <algorithm>

#include "jit/ir/builder.hpp"

namespace ingot::jit {
namespace {

using ir::Builder;
using ir::Program;
using ir::Values;
using Flags = std::vector<bool>;

Flags joined(Flags first, const Flags& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The function with only these parameters and results. Those past the flags are kept.
Program narrowed(const Program& function, const Flags& params, const Flags& results) {
  const auto is_kept = [](const Flags& flags, std::size_t i) {
    return i >= flags.size() || flags[i];
  };
  Builder b;
  Values arguments;
  for (const ir::Type type : function.params)
    arguments.push_back(is_kept(params, arguments.size()) ? b.param(type) : b.bits(type, 0));
  Values kept;
  const Values all = b.call(function, arguments);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (is_kept(results, i)) kept.push_back(all[i]);
  }
  return b.finish(kept);
}

// Flags the parameters that the function reads, from `first` on.
void note_reads(const Program& function, std::size_t first, Flags& read) {
  for (const ir::Instr& instr : function.code) {
    if (instr.op == ir::Op::param && instr.imm >= first && instr.imm - first < read.size())
      read[instr.imm - first] = true;
  }
}

}  // namespace

Kernel without_dead_state(Kernel kernel) {
  Loop& loop = kernel.loop;
  const std::size_t states = loop.start.results.size();
  Flags live(states);
  note_reads(loop.condition, 0, live);
  note_reads(loop.finish, 0, live);
  for (Flags before; before != live;) {
    before = live;
    note_reads(narrowed(loop.step, {}, live), 0, live);
  }
  Flags fed(loop.start.params.size());
  note_reads(narrowed(loop.start, {}, live), 0, fed);
  note_reads(narrowed(loop.step, {}, live), states, fed);
  note_reads(loop.condition, states, fed);
  note_reads(loop.finish, states, fed);

  const Flags params = joined(live, fed);
  kernel.body = narrowed(kernel.body, {}, fed);
  loop.start = narrowed(loop.start, fed, live);
  loop.step = narrowed(loop.step, params, live);
  loop.condition = narrowed(loop.condition, params, {});
  loop.finish = narrowed(loop.finish, params, {});
  return kernel;
}

Flags changing_values(const Program& body, const std::function<bool(std::size_t input)>& moves) {
  Flags changes(body.code.size());
  for (std::size_t id = 0; id < body.code.size(); ++id) {
    const ir::Instr& instr = body.code[id];
    changes[id] = instr.op == ir::Op::param && moves(instr.imm);
    for (const ir::Id operand : instr.in) {
      if (operand != ir::no_id && changes[operand]) changes[id] = true;
    }
    if (instr.op != ir::Op::end) continue;
    // Anything within a block may reach any of its carries.
    const auto opener = changes.begin() + instr.in[0];
    const auto past = changes.begin() + static_cast<dim_t>(id) + 1;
    if (std::find(opener, past, true) != past) std::fill(opener, past, true);
  }
  return changes;
}

std::vector<ir::Storage> state_storage(const Kernel& kernel) {
  std::vector<ir::Storage> fields;
  for (const ir::Type type : kernel.loop.state_types()) fields.push_back(natural_storage(type));
  return fields;
}

Kernel resuming(const Kernel& kernel) {
  const std::vector<ir::Type> state = kernel.loop.state_types();
  Kernel later = kernel;
  for (const ir::Storage field : state_storage(kernel)) later.inputs.emplace_back(field);
  Builder body;
  Values feeds = body.call(kernel.body, body.params(kernel.body.params));
  std::ranges::copy(body.params(state), std::back_inserter(feeds));
  later.body = body.finish(feeds);

  Builder start;
  start.params(kernel.loop.start.params);
  later.loop.start = start.finish(start.params(state));
  std::ranges::copy(state, std::back_inserter(later.loop.step.params));
  return later;
}

Kernel pausing(const Kernel& kernel) {
  Kernel earlier = kernel;
  earlier.outputs = state_storage(kernel);
  Builder b;
  earlier.loop.finish = b.finish(b.params(kernel.loop.state_types()));
  return earlier;
}

Kernel skipping(const Kernel& kernel) {
  Kernel silent = kernel;
  silent.stores.clear();
  const Flags state(kernel.loop.start.results.size(), true);
  silent.loop.step = narrowed(kernel.loop.step, {}, joined(state, Flags(kernel.stores.size())));
  return silent;
}

}  // namespace ingot::jit
