#include "jit/kernel/derived.hpp"

#include <algorithm>

#include "jit/ir/arithmetic.hpp"
#include "jit/kernel/accumulator.hpp"

namespace ingot::jit {
namespace {

using ir::Builder;
using ir::Program;
using ir::Storage;
using ir::Type;
using ir::Values;
using Types = std::vector<Type>;

template <class List>
List joined(List first, const List& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<Storage> storage_of(std::span<const Type> types) {
  std::vector<Storage> storage;
  for (const Type type : types) storage.push_back(natural_storage(type));
  return storage;
}

Types summary_types(const Kernel& kernel) { return kernel.reducer.merge.result_types(); }

// Gives back its first parameters and ignores the others.
Program identity(const Types& types, const Types& ignored = {}) {
  Builder b;
  const Values values = b.params(types);
  b.params(ignored);
  return b.finish(values);
}

// A map whose inputs and stores hold a function's parameters and results as they are.
Kernel map_of(Program function) {
  Kernel kernel{.body = std::move(function)};
  for (const Storage storage : storage_of(kernel.body.params)) kernel.inputs.emplace_back(storage);
  kernel.stores = storage_of(kernel.body.result_types());
  return kernel;
}

// A map over the kernel's own inputs.
Kernel map_of(const Kernel& kernel, Program body, std::vector<Storage> stores) {
  return {.body = std::move(body),
          .inputs = kernel.inputs,
          .stores = std::move(stores),
          .scalars = kernel.scalars,
          .tables = kernel.tables};
}

// Inlining an edited program puts its instructions back in order and drops the dead ones.
Program rebuilt(const Program& edited) {
  Builder b;
  return b.finish(b.call(edited, b.params(edited.params)));
}

}  // namespace

std::vector<Storage> summary_storage(const Kernel& kernel) {
  return storage_of(summary_types(kernel));
}

std::vector<Storage> feed_storage(const Kernel& kernel) { return storage_of(feed_types(kernel)); }

Kernel summarising(const Kernel& kernel) {
  Kernel partial = kernel;
  partial.outputs = summary_storage(kernel);
  partial.reducer.finish = identity(summary_types(kernel), {Type::i64});
  ++partial.scalars;
  const auto shift = [&](Pass& pass) {
    Builder b;
    Values arguments = b.params(pass.conclude.params);
    ir::Value& first = arguments[arguments.size() - 2];
    first = first + b.argument(Type::i64, kernel.scalars);
    pass.conclude = b.finish(b.call(pass.conclude, arguments));
  };
  std::ranges::for_each(partial.reducer.passes, shift);
  if (partial.reducer.retry) shift(partial.reducer.retry->pass);
  return partial;
}

Kernel staging(const Kernel& kernel) {
  return map_of(kernel, kernel.body, joined(kernel.stores, feed_storage(kernel)));
}

Kernel staged(const Kernel& kernel) {
  Kernel rest = map_of(identity(feed_types(kernel)));
  rest.pattern = kernel.pattern;
  rest.stores.clear();
  rest.outputs = kernel.outputs;
  rest.scalars = kernel.scalars;
  rest.reducer = kernel.reducer;
  return rest;
}

Kernel merging(const Kernel& kernel) { return map_of(kernel.reducer.merge); }

Kernel finishing(const Kernel& kernel) {
  Builder b;
  Values arguments = b.params(summary_types(kernel));
  arguments.push_back(b.argument(Type::i64, kernel.scalars));
  Kernel finish = map_of(b.finish(b.call(kernel.reducer.finish, arguments)));
  finish.stores = kernel.outputs;
  finish.scalars = kernel.scalars + 1;
  return finish;
}

Kernel starting(const Kernel& kernel) { return map_of(kernel.reducer.passes[0].start); }

Kernel continuing(const Kernel& kernel) {
  Kernel scan = kernel;
  for (const Storage storage : summary_storage(kernel)) {
    scan.inputs.emplace_back(storage);
    scan.outputs.push_back(storage);
  }
  Builder b;
  const Values feeds = b.call(kernel.body, b.params(kernel.body.params));
  b.params(summary_types(kernel));
  scan.body = b.finish(feeds);
  return scan;
}

bool continues(const Kernel& kernel) {
  return kernel.pattern == Pattern::scan &&
         kernel.outputs.size() > kernel.reducer.finish.results.size();
}

Kernel adding(const Kernel& kernel) {
  Builder b;
  const Values terms = b.params(Types{Type::i64, Type::i64});
  if (!kernel.keeps_greatest) return map_of(b.finish({terms[0] + terms[1]}));
  return map_of(b.finish({select(less_u(terms[0], terms[1]), terms[1], terms[0])}));
}

Kernel counting(const Kernel& kernel) {
  Builder b;
  const ir::Value keep = b.call(kernel.body, b.params(kernel.body.params))[0];
  Kernel count = map_of(kernel, b.finish({keep}), {});
  const auto add = [](const Values& x, const Values& y) { return Values{x[0] + y[0]}; };
  // A block's count fits in the narrow lanes of its flags.
  const Accumulator::Fold fold{
      .start = [](Builder& own) { return Values{own.integer(Type::i32, 0)}; },
      .update = [=](const Accumulator::UpdateInput& step) { return add(step.state, step.feeds); },
      .merge = add,
      .conclude =
          [](const Accumulator::Block& block) {
            return Values{convert(block.state[0], Type::i64)};
          },
  };
  const FedAccumulator total{
      Accumulator{.passes = {fold},
                  .finish = [](const Values& sum, ir::Value) { return sum[0]; },
                  .result = i64},
      {0}};
  count.pattern = Pattern::reduce;
  count.reducer = combine(std::span(&total, 1), Types{Type::i32});
  count.outputs = {Storage::i64};
  return count;
}

Kernel copying(const Kernel& kernel) {
  return {.body = identity({loaded_type(kernel.outputs[0])}),
          .inputs = {kernel.outputs[0]},
          .stores = kernel.outputs};
}

const ir::Instr* first_gather(const Kernel& kernel, const std::vector<bool>& tables) {
  const auto found = std::ranges::find_if(kernel.body.code, [&](const ir::Instr& instr) {
    return instr.op == ir::Op::gather && tables[instr.imm];
  });
  return found != kernel.body.code.end() ? &*found : nullptr;
}

Kernel locating(const Kernel& kernel, const ir::Instr& gather) {
  Program body = kernel.body;
  body.results = {gather.in[0]};
  return map_of(kernel, rebuilt(body), {Storage::i64});
}

Kernel without_gather(const Kernel& kernel, const ir::Instr& gather) {
  Kernel rest = kernel;
  *std::ranges::find(rest.body.code, gather) = {
      .op = ir::Op::param, .type = gather.type, .imm = rest.body.params.size()};
  rest.body.params.push_back(gather.type);
  rest.body = rebuilt(rest.body);
  rest.inputs.emplace_back(gather.storage);
  return rest;
}

}  // namespace ingot::jit
