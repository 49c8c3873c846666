#include "runtime/primitives/formula.hpp"

#include "jit/kernel/loop_kernels.hpp"
#include "jit/math/formats.hpp"
#include "jit/support/key.hpp"
#include "jit/support/lru_cache.hpp"
#include "runtime/primitives/primitive.hpp"

namespace ingot::primitives {
namespace {

using graph::NanBits;
using ir::Value;
using ir::Values;

Element as_is(Value value) { return {value, value}; }
Element computed(Value value) { return {value, math::canonical(value)}; }

Value unravel(const Values& in) {
  Value rest = in[0];
  Value position = in[1];
  for (std::size_t i = 2; i < in.size(); i += 2) {
    if (i + 2 == in.size()) return position + rest * in[i + 1];
    const Value above = div_u(rest, in[i]);
    position = position + (rest - above * in[i]) * in[i + 1];
    rest = above;
  }
  return position + rest;
}

jit::Kernel expanded(const Formula& formula) {
  Expansion expansion(formula);
  Values results;
  for (const std::size_t term : formula.stores) {
    results.push_back(expansion.encoded(term));
    expansion.kernel.stores.push_back(math::storage_of(expansion.dtype(term)));
  }
  const Values feeds = formula.primitive->emit(expansion, formula.applications);
  results.insert(results.end(), feeds.begin(), feeds.end());
  expansion.kernel.body = expansion.builder.finish(results);
  if (expansion.kernel.pattern == jit::Pattern::recur ||
      expansion.kernel.pattern == jit::Pattern::iterate)
    return without_dead_state(std::move(expansion.kernel));
  return std::move(expansion.kernel);
}

}  // namespace

Expansion::Expansion(const Formula& formula)
    : kernel{.pattern = formula.primitive->pattern,
             .scalars = formula.scalars,
             .tables = formula.tables},
      formula_(formula) {
  for (const Term& term : formula.terms) elements_.push_back(expand(term));
}

Values Expansion::values(std::span<const std::size_t> terms) const {
  Values found;
  for (const std::size_t term : terms) found.push_back(elements_[term].rough);
  return found;
}

Value Expansion::encoded(std::size_t term) const {
  return math::encode(dtype(term), elements_[term].exact);
}

Element Expansion::expand(const Term& term) {
  const ir::Storage storage = math::storage_of(term.dtype);
  const Values in = values(term.operands);
  switch (term.kind) {
    case Term::Kind::input:
      kernel.inputs.emplace_back(storage);
      return as_is(math::decode(term.dtype, builder.param(loaded_type(storage))));
    case Term::Kind::index:
      kernel.inputs.emplace_back();
      return as_is(builder.param(ir::Type::i64));
    case Term::Kind::scalar: return scalar(term);
    case Term::Kind::gather:
      return as_is(math::decode(term.dtype, builder.gather(term.slot, storage, in[0])));
    case Term::Kind::clamp: return as_is(min(max(in[0], 0), in[1]));
    case Term::Kind::unravel: return as_is(unravel(in));
    case Term::Kind::operation: break;
  }
  return operation(term);
}

Element Expansion::scalar(const Term& term) {
  Value word = builder.argument(loaded_type(math::storage_of(term.source)), term.slot);
  if (is_integer(term.source)) word = math::narrow(term.source, word);
  const Value value = math::cast(math::decode(term.source, word), term.source, term.dtype);
  return term.source == term.dtype ? as_is(value) : computed(value);
}

Element Expansion::operation(const Term& term) const {
  std::vector<Element> operands;
  std::vector<DType> dtypes;
  for (const std::size_t operand : term.operands) {
    operands.push_back(elements_[operand]);
    dtypes.push_back(dtype(operand));
  }
  return apply(term, operands, dtypes);
}

Element apply(const Term& term, std::span<const Element> operands, std::span<const DType> dtypes) {
  const graph::Operation& operation = *term.operation;
  const auto emit = [&](Value Element::* form) {
    Values in;
    for (const Element& operand : operands) in.push_back(operand.*form);
    return operation.emit({in, dtypes, term.dtype, term.slot, term.source});
  };
  if (operation.nan_bits == NanBits::inspects) return as_is(emit(&Element::exact));
  const Value rough = emit(&Element::rough);
  if (operation.nan_bits == NanBits::moves) return {rough, emit(&Element::exact)};
  return computed(operation.needs_no_narrowing ? rough : math::narrow(term.dtype, rough));
}

std::shared_ptr<const jit::Kernel> kernel_of(const Formula& formula) {
  static auto* const cache = new LruCache<const jit::Kernel>(1024);
  Key key;
  // Primitives that only store have the same kernels.
  key.add(formula.primitive->pattern, formula.applications.empty() ? nullptr : formula.primitive,
          formula.stores, formula.scalars, formula.tables, formula.terms.size(),
          formula.body != nullptr ? formula.body->serial : 0);
  for (const Term& term : formula.terms) {
    key.add(term.kind, term.dtype, term.source, term.slot, term.operation, term.operands);
  }
  for (const Application& each : formula.applications)
    key.add(each.operation, each.dtype, each.word, each.operands);
  return cache->get(key.bytes(),
                    [&] { return std::make_shared<const jit::Kernel>(expanded(formula)); });
}

}  // namespace ingot::primitives
