#include "runtime/plan/formula.hpp"

#include <algorithm>

#include "jit/kernel/accumulator.hpp"
#include "jit/math/formats.hpp"
#include "jit/math/long_accumulator.hpp"
#include "jit/support/lru_cache.hpp"
#include "runtime/plan/key.hpp"

namespace ingot::plan {
namespace {

using graph::NanBits;
using ir::Type;
using ir::Value;
using ir::Values;

// Arithmetic may give any NaN, and canonicalising costs two primitives. So each term has both
// forms, arithmetic reads `rough`, and whichever goes unused is dropped as dead code.
struct Element {
  Value rough;
  Value exact;
};

Element as_is(Value value) { return {value, value}; }
Element computed(Value value) { return {value, math::canonical(value)}; }

class Expander {
 public:
  explicit Expander(const Formula& formula)
      : formula_(formula),
        kernel_{.pattern = formula.pattern, .scalars = formula.scalars, .tables = formula.tables} {}

  jit::Kernel run() {
    for (const Term& term : formula_.terms) elements_.push_back(expand(term));
    Values results;
    for (const std::size_t term : formula_.stores) {
      results.push_back(encoded(term));
      kernel_.stores.push_back(math::storage_of(formula_.terms[term].dtype));
    }
    const Values feeds = formula_.accumulated.empty() ? indexed_feeds() : accumulated_feeds();
    results.insert(results.end(), feeds.begin(), feeds.end());
    kernel_.body = builder_.finish(results);
    return std::move(kernel_);
  }

 private:
  Value encoded(std::size_t term) const {
    return math::encode(formula_.terms[term].dtype, elements_[term].exact);
  }

  Values values(const std::vector<std::size_t>& terms,
                Value Element::* form = &Element::rough) const {
    Values found;
    for (const std::size_t term : terms) found.push_back(elements_[term].*form);
    return found;
  }

  Element expand(const Term& term) {
    const ir::Storage storage = math::storage_of(term.dtype);
    const Values in = values(term.operands);
    switch (term.kind) {
      case Term::Kind::input:
        kernel_.inputs.emplace_back(storage);
        return as_is(math::decode(term.dtype, builder_.param(loaded_type(storage))));
      case Term::Kind::index:
        kernel_.inputs.emplace_back();
        return as_is(builder_.param(Type::i64));
      case Term::Kind::scalar: return scalar(term);
      case Term::Kind::gather:
        return as_is(math::decode(term.dtype, builder_.gather(term.slot, storage, in[0])));
      case Term::Kind::clamp: return as_is(min(max(in[0], 0), in[1]));
      case Term::Kind::unravel: return as_is(unravel(in));
      default: return operation(term);
    }
  }

  Element scalar(const Term& term) {
    Value word = builder_.argument(loaded_type(math::storage_of(term.source)), term.slot);
    if (is_integer(term.source)) word = math::narrow(term.source, word);
    const Value value = math::cast(math::decode(term.source, word), term.source, term.dtype);
    return term.source == term.dtype ? as_is(value) : computed(value);
  }

  static Value unravel(const Values& in) {
    Value rest = in[0];
    Value position = in[1];
    for (std::size_t i = 2; i < in.size(); i += 2) {
      if (i + 2 == in.size()) return position + rest * in[i + 1];
      const Value above = div_u(rest, in[i]);
      position = position + (rest - above * in[i]) * in[i + 1];
      rest = above;
    }
    return position;
  }

  Element operation(const Term& term) const {
    const graph::Operation& operation = *term.operation;
    std::vector<DType> dtypes;
    dtypes.reserve(term.operands.size());
    for (const std::size_t operand : term.operands) dtypes.push_back(formula_.terms[operand].dtype);
    const auto emit = [&](Value Element::* form) {
      return operation.emit(
          {values(term.operands, form), dtypes, term.dtype, term.slot, term.source});
    };
    if (operation.nan_bits == NanBits::inspects) return as_is(emit(&Element::exact));
    const Value rough = emit(&Element::rough);
    if (operation.nan_bits == NanBits::moves) return {rough, emit(&Element::exact)};
    return computed(operation.needs_no_narrowing ? rough : math::narrow(term.dtype, rough));
  }

  Values exact_feeds(DType dtype) {
    const Values terms = values(formula_.feeds);
    kernel_.exact_terms = {dtype, builder_.finish(terms)};
    kernel_.outputs = {ir::Storage::i64};
    return math::limb_amounts(dtype, terms[0], terms[1]);
  }

  Values indexed_feeds() {
    if (formula_.pattern == jit::Pattern::bins) {
      const DType amounts = formula_.terms[formula_.feeds.back()].dtype;
      if (is_floating(amounts)) return exact_feeds(amounts);
    }
    Values feeds;
    for (const std::size_t term : formula_.feeds) feeds.push_back(encoded(term));
    if (!feeds.empty())
      kernel_.outputs = {math::storage_of(formula_.terms[formula_.feeds.back()].dtype)};
    return feeds;
  }

  Values accumulated_feeds() {
    Values feeds;
    std::vector<Type> types;
    std::vector<jit::FedAccumulator> parts;
    for (const Accumulated& each : formula_.accumulated) {
      const DType input = formula_.terms[each.operands[0]].dtype;
      auto& part = parts.emplace_back();
      part.accumulator = each.reduction->make({input, each.result, each.word});
      for (const Value feed : part.accumulator.feed(values(each.operands))) {
        const auto known = std::ranges::find(feeds, feed.id, &Value::id);
        part.feeds.push_back(static_cast<std::size_t>(known - feeds.begin()));
        if (known != feeds.end()) continue;
        feeds.push_back(feed);
        types.push_back(feed.type());
      }
      kernel_.outputs.push_back(math::storage_of(each.result));
    }
    kernel_.reducer = combine(parts, types);
    return feeds;
  }

  const Formula& formula_;
  jit::Kernel kernel_;
  ir::Builder builder_;
  std::vector<Element> elements_;
};

}  // namespace

std::shared_ptr<const jit::Kernel> kernel_of(const Formula& formula) {
  static auto* const cache = new LruCache<const jit::Kernel>(1024);
  Key key;
  key.add(formula.pattern, formula.stores, formula.feeds, formula.scalars, formula.tables,
          formula.terms.size());
  for (const Term& term : formula.terms) {
    key.add(term.kind, term.dtype, term.source, term.slot, term.operation, term.operands);
  }
  for (const Accumulated& each : formula.accumulated)
    key.add(each.reduction, each.result, each.word, each.operands);
  return cache->get(key.bytes(),
                    [&] { return std::make_shared<const jit::Kernel>(Expander(formula).run()); });
}

}  // namespace ingot::plan
