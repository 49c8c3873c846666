#include "jit/kernel/accumulator.hpp"

#include <algorithm>

#include "jit/math/formats.hpp"

namespace ingot::jit {
namespace {

using ir::Builder;
using ir::Type;
using ir::Value;
using ir::Values;

// The types of a state, context or summary, part by part.
using Layout = std::vector<std::vector<Type>>;

std::vector<Values> declare(Builder& builder, const Layout& layout) {
  std::vector<Values> parts;
  parts.reserve(layout.size());
  for (const auto& types : layout) parts.push_back(builder.params(types));
  return parts;
}

class Combiner {
 public:
  Combiner(std::span<const FedAccumulator> parts, std::span<const Type> feeds)
      : parts_(parts), feeds_(feeds), context_(parts.size()) {}

  Reducer run() {
    Reducer reducer;
    for (; std::ranges::any_of(parts_, [&](const auto& part) { return fold_of(part); }); ++pass_) {
      reducer.passes.push_back({start(), update(), merge_lanes(), conclude()});
    }
    reducer.merge = merge_summaries();
    reducer.finish = finish();
    return reducer;
  }

 private:
  // A part with fewer passes has no state in the later ones, and its summary rides in the context.
  const Accumulator::Fold* fold_of(const FedAccumulator& part) const {
    const auto& passes = part.accumulator.passes;
    return pass_ < passes.size() ? &passes[pass_] : nullptr;
  }

  // Joins what each part gives into one function, and notes the types in `layout` if there is one.
  template <class Emit>
  ir::Program joined(Builder& builder, Layout* layout, Emit emit) const {
    Values results;
    Layout types(parts_.size());
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      for (const Value value : emit(i, fold_of(parts_[i]))) {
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
      return (part.merge ? part.merge : part.passes.back().merge)(a[i], b[i]);
    });
  }

  ir::Program finish() const {
    Builder builder;
    const auto summary = declare(builder, context_);
    const Value count = builder.param(Type::i64);
    return joined(builder, nullptr, [&](std::size_t i, const auto*) {
      const Accumulator& part = parts_[i].accumulator;
      return Values{math::encode(part.result, math::canonical(part.finish(summary[i], count)))};
    });
  }

  std::span<const FedAccumulator> parts_;
  std::span<const Type> feeds_;
  std::size_t pass_ = 0;
  Layout state_;
  Layout context_;
};

}  // namespace

Reducer combine(std::span<const FedAccumulator> parts, std::span<const ir::Type> feeds) {
  return Combiner(parts, feeds).run();
}

}  // namespace ingot::jit
