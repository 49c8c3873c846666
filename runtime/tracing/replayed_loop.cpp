// The primitive for loops whose step is any function. It takes whole buffers, and its launch runs
// the step's own plan.
#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "ingot/views.hpp"
#include "jit/math/formats.hpp"
#include "jit/support/integers.hpp"
#include "runtime/graph/subgraph.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/positions.hpp"
#include "runtime/plan/options.hpp"
#include "runtime/regions/affine.hpp"
#include "runtime/tracing/replayed_body.hpp"
#include "runtime/tracing/traced_loop.hpp"

namespace ingot::tracing {
namespace {

using graph::Strided;
using primitives::Application;

class Replayed final : public primitives::Primitive {
 public:
  constexpr Replayed()
      : Primitive({.name = "replay",
                   .reason = "the result of a loop that is replayed",
                   .pattern = jit::Pattern::host,
                   .dependence = primitives::Dependence::data,
                   .is_unbounded = true}) {}

  void lower(primitives::Lowering& lowering, const Function& function,
             std::size_t id) const override {
    const graph::Value& value = function[id];
    lowering.formula.applications.push_back(
        {value.recipe.operation, value.dtype, value.recipe.result});
    if (std::exchange(lowering.formula.body, value.body) != nullptr) return;
    for (std::size_t i = 0; i < value.operands.size(); ++i)
      is_table(value, i) ? lowering.table_of(value.operands[i])
                         : lowering.word_of(value.operands[i]);
  }

  ir::Values emit(primitives::Expansion& expansion,
                  std::span<const Application> applications) const override {
    std::vector<std::size_t> results;
    for (const Application& each : applications) {
      results.push_back(as_size(each.word));
      expansion.kernel.outputs.push_back(math::storage_of(each.dtype));
    }
    expansion.kernel.on_host = [body = expansion.formula().body, results](jit::Backend& backend) {
      return replay_launch(static_cast<const ReplayedBody&>(*body), results, backend);
    };
    return {};
  }
};

constexpr Replayed the_replayed;

// Where each step's slice is a run of another array's elements, that array serves as it is.
std::pair<Array, ReplayedStep::Slice> source_of(const Array& slices, dim_t steps) {
  Node& node = node_of(slices);
  const dim_t length = node.size / steps;
  const graph::BriefClaim claim(node);
  if (!claim || node.kind() != Kind::view) return {slices, {0, 0, length}};
  Node& base = *node.operands()[0];
  Strided slice;
  for (dim_t axis = 1; axis < node.shape.size(); ++axis)
    slice.add_axis(node.shape[axis], node.view->strides[axis]);
  if (!slice.is_sequential() || !may_serve_whole(base, node)) return {slices, {0, 0, length}};
  return {handle_to(base), {0, node.view->offset, node.view->strides[0]}};
}

class LoopMaker {
 public:
  LoopMaker(const TracedLoop& loop, bool is_conditional)
      : loop_(loop),
        position_{loop.trace.placeholder({}, i64, loop.device),
                  graph::positions({loop.steps}, loop.device)},
        order_(outputs_by_size()),
        twins_(twin_outputs()),
        extract_(extracted()),
        step_{.function = extract_.function,
              .reverse = loop.reverse,
              .is_conditional = is_conditional} {
    auto result = extract_.results.begin() + std::ssize(order_);
    step_.outputs.assign(extract_.results.begin(), result);
    for (const auto twin : twins_) step_.next.push_back(twin ? step_.outputs[*twin] : *result++);
    add_buffers();
    add_words();
  }

  LoopResults run() {
    // Running the loop again would cost more than keeping these.
    dim_t allowed = plan::small_bytes;
    for (const auto& carry : loop_.carries)
      allowed = std::max(allowed, node_of(carry.init).bytes());
    const auto large = std::ranges::count_if(
        loop_.outputs, [&](const Array& y) { return node_of(y).bytes() > allowed / loop_.steps; });
    std::vector<std::size_t> values = step_.outputs;
    values.insert(values.end(), step_.next.begin(), step_.next.end());
    const auto body = graph::interned(
        std::make_shared<ReplayedBody>(loop_.trace.operation(), std::move(step_), as_size(large)));

    std::vector<graph::ResultOf> all;
    for (const std::size_t id : values) {
      const graph::Value& value = extract_.function[id];
      Shape shape;
      if (all.size() < order_.size()) shape.push_back(loop_.steps);
      for (const dim_t extent : value.shape) shape.push_back(extent);
      const graph::Recipe recipe{.primitive = &the_replayed,
                                 .operation = body.get(),
                                 .kind = Kind::primitive,
                                 .result = static_cast<std::uint8_t>(all.size())};
      all.push_back({recipe, shape, value.dtype});
    }
    std::vector<Array> made = graph::make_loop(body, all, operands_);
    for (Array& a : made) a = nodes::added(std::move(a));
    LoopResults results{{made.begin() + std::ssize(order_), made.end()}, loop_.outputs};
    for (std::size_t i = 0; i < order_.size(); ++i)
      results.outputs[order_[i]] = moveaxis(made[i], 0, loop_.axis);
    return results;
  }

 private:
  std::vector<std::size_t> outputs_by_size() const {
    std::vector<std::size_t> order(loop_.outputs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::size_t i) { return node_of(loop_.outputs[i]).bytes(); });
    return order;
  }

  std::vector<std::optional<std::size_t>> twin_outputs() const {
    std::vector<std::optional<std::size_t>> twins;
    for (const auto& carry : loop_.carries) {
      std::optional<std::size_t> twin;
      for (std::size_t i = 0; i < order_.size(); ++i) {
        if (&node_of(loop_.outputs[order_[i]]) == &node_of(carry.next) &&
            std::ranges::count(twins, std::optional(i)) == 0 && !twin)
          twin = i;
      }
      twins.push_back(twin);
    }
    return twins;
  }

  Extract extracted() const {
    std::vector<Array> placeholders, results;
    results.reserve(order_.size() + loop_.carries.size());
    for (const std::size_t i : order_) results.push_back(loop_.outputs[i]);
    for (const auto& carry : loop_.carries) {
      if (!twins_[placeholders.size()]) results.push_back(carry.next);
      placeholders.push_back(carry.placeholder);
    }
    std::vector<Substitute> generated;
    for (const auto& [placeholder, all] : loop_.slices) {
      if (is_generated(loop_.trace, all))
        generated.push_back(
            {placeholder, ops::take_unchecked("scan", all, position_.placeholder, 0)});
    }
    return extract(loop_.trace, placeholders, results, generated);
  }

  void add_buffers() {
    std::unordered_map<const Node*, const Array*> values, slices;
    for (const auto& carry : loop_.carries) values[&node_of(carry.placeholder)] = &carry.init;
    for (const auto& fixed : loop_.fixed) values[&node_of(fixed.placeholder)] = &fixed.value;
    for (const auto& slice : loop_.slices) slices[&node_of(slice.placeholder)] = &slice.value;
    slices[&node_of(position_.placeholder)] = &position_.value;
    for (const Array& parameter : extract_.parameters) {
      const Node* const node = &node_of(parameter);
      if (!slices.contains(node)) {
        // Storing a view would cut it off from borrowed memory.
        operands_.push_back(graph::storable(values.contains(node) ? *values[node] : parameter));
        continue;
      }
      auto [source, slice] = source_of(*slices[node], loop_.steps);
      slice.parameter = operands_.size();
      step_.slices.push_back(slice);
      operands_.push_back(graph::storable(source));
    }
  }

  // Numbers stay outside the body, so that new ones plan nothing.
  void add_words() {
    const auto add = [&](DType word_dtype, DType dtype, std::uint64_t word, std::uint32_t symbol) {
      const graph::Recipe recipe{.kind = Kind::constant, .word_dtype = word_dtype};
      operands_.push_back(
          graph::constant_like({{}, recipe, {}, dtype, word}, loop_.device, symbol));
    };
    for (std::size_t id = 0; id < extract_.function.size(); ++id) {
      const graph::Value& value = extract_.function[id];
      const bool is_constant = value.kind() == Kind::constant;
      if (!is_constant && extract_.words[id] == 0) continue;
      step_.words.push_back(id);
      add(is_constant ? value.recipe.word_dtype : i64, is_constant ? value.dtype : i64,
          extract_.words[id], extract_.symbols[id]);
    }
    add(i64, i64, static_cast<std::uint64_t>(loop_.steps), 0);
  }

  const TracedLoop& loop_;
  // One more slice: the place along the walked axis.
  TracedLoop::Input position_;
  // The outputs, the largest first.
  std::vector<std::size_t> order_;
  // By carry: the place in that order of an output that is the same array.
  std::vector<std::optional<std::size_t>> twins_;
  Extract extract_;
  ReplayedStep step_;
  std::vector<Array> operands_;
};

}  // namespace

ReplayedBody::ReplayedBody(std::string_view operation, ReplayedStep own, std::size_t large_outputs)
    : Body(std::string(operation) + ", replayed", own.function), step(std::move(own)) {
  whole_operands = as_size(std::ranges::count(function, Kind::stored, &graph::Value::kind));
  first_companion = large_outputs;
  facts = {step.reverse ? 1 : 0, static_cast<dim_t>(large_outputs)};
  for (const auto* ids : {&step.words, &step.outputs, &step.next}) {
    facts.push_back(std::ssize(*ids));
    for (const std::size_t id : *ids) facts.push_back(static_cast<dim_t>(id));
  }
  for (const auto& [parameter, first, pitch] : step.slices)
    facts.insert(facts.end(), {static_cast<dim_t>(parameter), first, pitch});
}

double ReplayedBody::most_work(std::span<const dim_t> /*sizes*/,
                               std::span<const std::uint64_t> words) const {
  std::vector<std::uint64_t> own(function.size());
  for (std::size_t i = 0; i < step.words.size(); ++i)
    own[step.words[i]] = words[whole_operands + i];
  return static_cast<double>(words.back()) * graph::most_work(function, own);
}

LoopResults as_replay(const TracedLoop& loop, bool is_conditional) {
  return LoopMaker(loop, is_conditional).run();
}

}  // namespace ingot::tracing
