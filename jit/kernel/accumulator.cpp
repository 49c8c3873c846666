#include "jit/kernel/accumulator.hpp"

#include <algorithm>
#include <utility>

#include "jit/math/formats.hpp"

namespace ingot::jit {
namespace {

using ir::Builder;
using ir::Type;
using ir::Value;
using ir::Values;

// The types of a state, context or summary, part by part.
using PartTypes = std::vector<std::vector<Type>>;

std::vector<Values> declare(Builder& builder, const PartTypes& layout) {
  std::vector<Values> parts;
  parts.reserve(layout.size());
  for (const auto& types : layout) parts.push_back(builder.params(types));
  return parts;
}

// The first part whose summary is also that of part `i`.
std::size_t owner_of(std::span<const FedAccumulator> parts, std::size_t i) {
  const FedAccumulator& part = parts[i];
  if (part.accumulator.family.empty()) return i;
  const auto first = std::ranges::find_if(parts, [&](const FedAccumulator& other) {
    return other.accumulator.family == part.accumulator.family && other.feeds == part.feeds;
  });
  return static_cast<std::size_t>(first - parts.begin());
}

class Combiner {
 public:
  Combiner(std::span<const FedAccumulator> parts, std::span<const Type> feeds)
      : parts_(parts), feeds_(feeds), folds_(parts.size()), context_(parts.size()) {}

  Reducer run() {
    Reducer reducer;
    while (choose_pass(reducer.passes.size())) reducer.passes.push_back(pass());
    reducer.merge = merge_summaries();
    reducer.finish = finish();
    reducer.verdicts = verdicts();
    reducer.takes_any_order = std::ranges::all_of(
        parts_, [](const FedAccumulator& part) { return part.accumulator.takes_any_order; });
    if (parts_.size() == 1) reducer.selection = parts_[0].accumulator.selection;
    reducer.retry = retry();
    return reducer;
  }

 private:
  bool is_owner(std::size_t i) const { return owner_of(parts_, i) == i; }

  // A part with fewer passes has no state in the later ones, and its summary is kept in the
  // context. Returns whether any part has that pass.
  bool choose_pass(std::size_t number) {
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      const auto& passes = parts_[i].accumulator.passes;
      folds_[i] = is_owner(i) && number < passes.size() ? &passes[number] : nullptr;
    }
    return std::ranges::any_of(folds_, [](const auto* fold) { return fold != nullptr; });
  }

  Pass pass() { return {start(), update(), merge_lanes(), conclude()}; }

  // None unless every part has one.
  std::vector<Verdict> verdicts() const {
    std::vector<Verdict> all;
    for (std::size_t i = 0, first = 0; i < parts_.size(); first += context_[i++].size()) {
      const std::optional<Verdict>& own = parts_[i].accumulator.verdict;
      if (!own) return {};
      if (is_owner(i)) all.push_back({first + own->field, own->value});
    }
    return all;
  }

  std::optional<Retry> retry() {
    const PartTypes summary = std::exchange(context_, PartTypes(parts_.size()));
    std::vector<std::size_t> watched;
    for (std::size_t i = 0, first = 0; i < parts_.size(); first += summary[i++].size()) {
      const auto& own = parts_[i].accumulator.retry;
      folds_[i] = nullptr;
      if (!own || !is_owner(i)) continue;
      folds_[i] = &own->fold;
      watched.push_back(first + own->watched);
    }
    if (watched.empty()) return std::nullopt;
    return Retry{watched, pass(), repair(summary)};
  }

  ir::Program repair(const PartTypes& layout) const {
    Builder builder;
    const auto summary = declare(builder, layout);
    const auto retried = declare(builder, context_);
    return joined(builder, nullptr, [&](std::size_t i, const auto* fold) {
      const auto& own = parts_[i].accumulator.retry;
      Values fields = summary[i];
      if (!fold || !own) return fields;
      const Value is_valid = math::is_finite(fields[own->watched]);
      std::ranges::transform(fields, retried[i], fields.begin(),
                             [&](Value old, Value fresh) { return select(is_valid, old, fresh); });
      return fields;
    });
  }

  // Joins what each part gives into one function, and notes the types in `layout` if there is one.
  template <class Emit>
  ir::Program joined(Builder& builder, PartTypes* layout, Emit emit) const {
    Values results;
    PartTypes types(parts_.size());
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      for (const Value value : emit(i, folds_[i])) {
        results.push_back(value);
        types[i].push_back(value.type());
      }
    }
    if (layout != nullptr) *layout = std::move(types);
    return builder.finish(results);
  }

  ir::Program start() {
    Builder builder;
    return joined(builder, &state_, [&](std::size_t, const auto* fold) {
      return fold ? fold->start(builder) : Values{};
    });
  }

  ir::Program update() const {
    Builder builder;
    const auto state = declare(builder, state_);
    const auto context = declare(builder, context_);
    const Values feeds = builder.params(feeds_);
    const Value position = builder.param(Type::i32);
    return joined(builder, nullptr, [&](std::size_t i, const auto* fold) {
      Values own;
      for (const std::size_t feed : parts_[i].feeds) own.push_back(feeds[feed]);
      return fold ? fold->update({state[i], context[i], own, position}) : Values{};
    });
  }

  ir::Program merge_lanes() const {
    Builder builder;
    const auto a = declare(builder, state_);
    const auto b = declare(builder, state_);
    return joined(builder, nullptr, [&](std::size_t i, const auto* fold) {
      return fold ? fold->merge(a[i], b[i]) : Values{};
    });
  }

  ir::Program conclude() {
    Builder builder;
    const auto state = declare(builder, state_);
    const auto context = declare(builder, context_);
    const Value first = builder.param(Type::i64);
    const Value length = builder.param(Type::i32);
    return joined(builder, &context_, [&](std::size_t i, const auto* fold) {
      return fold ? fold->conclude({state[i], context[i], first, length}) : context[i];
    });
  }

  ir::Program merge_summaries() const {
    Builder builder;
    const auto a = declare(builder, context_);
    const auto b = declare(builder, context_);
    return joined(builder, nullptr, [&](std::size_t i, const auto*) {
      const Accumulator& part = parts_[i].accumulator;
      if (!is_owner(i)) return Values{};
      return (part.merge ? part.merge : part.passes.back().merge)(a[i], b[i]);
    });
  }

  ir::Program finish() const {
    Builder builder;
    const auto summary = declare(builder, context_);
    const Value count = builder.param(Type::i64);
    std::size_t next = 0;
    const auto finish_next = [&] {
      const std::size_t i = next++;
      return parts_[i].accumulator.finish(summary[owner_of(parts_, i)], count);
    };
    Values results;
    while (next < parts_.size()) {
      const Accumulator& part = parts_[next].accumulator;
      Value result = finish_next();
      if (part.join) result = part.join(result, finish_next());
      results.push_back(math::encode(part.result, math::canonical(result)));
    }
    return builder.finish(results);
  }

  std::span<const FedAccumulator> parts_;
  std::span<const Type> feeds_;
  // Of the pass that is being built.
  std::vector<const Accumulator::Fold*> folds_;
  PartTypes state_;
  PartTypes context_;
};

}  // namespace

Reducer combine(std::span<const FedAccumulator> parts, std::span<const ir::Type> feeds) {
  std::vector<FedAccumulator> runs;
  for (const auto& [accumulator, own] : parts) {
    const auto middle = accumulator.join ? own.begin() + std::ssize(own) / 2 : own.end();
    runs.push_back({accumulator, {own.begin(), middle}});
    if (accumulator.join) runs.push_back({accumulator, {middle, own.end()}});
  }
  return Combiner(runs, feeds).run();
}

}  // namespace ingot::jit
