#include "runtime/tracing/extract.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "runtime/evaluator/storing.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/encoding.hpp"
#include "runtime/graph/subgraph.hpp"
#include "runtime/plan/outline.hpp"

namespace ingot::tracing {
namespace {

std::vector<Array> operands_of(const Node& node) {
  std::vector<Array> operands;
  operands.reserve(node.operand_count);
  for (Node* operand : node.operands()) operands.push_back(handle_to(*operand));
  return operands;
}

// No evaluation changes a traced node. Any other may be stored by another thread, or is just being.
std::optional<std::vector<Array>> pending_operands_of(Node& node) {
  if (node.trace != 0 || node.recipe.kind == Kind::constant) return operands_of(node);
  const graph::BriefClaim claim(node);
  return claim ? std::optional(operands_of(node)) : std::nullopt;
}

// The bytes that an array's readers must load, if it is stored only where that would save some.
dim_t bytes_behind(Node& node, int depth) {
  const Kind kind = node.kind();
  if (kind == Kind::constant || kind == Kind::positions) return 0;
  const bool is_cheap =
      kind == Kind::view ||
      (kind == Kind::elementwise &&
       static_cast<const graph::Operation*>(node.recipe.operation)->cost <= plan::cheap_to_repeat);
  const auto operands = is_cheap && depth > 0 ? pending_operands_of(node) : std::nullopt;
  if (!operands) return node.bytes();
  dim_t bytes = 0;
  for (const Array& a : *operands)
    bytes = std::min(bytes + bytes_behind(node_of(a), depth - 1), node.bytes());
  return bytes;
}

bool is_better_inside(const graph::Trace& trace, Node& node) {
  constexpr int deepest_repeated = 6;
  switch (node.kind()) {
    // A compiled function outlives the trace around it, and could not follow that one's numbers.
    case Kind::constant: return node.trace == 0 || trace.operation() != "compile";
    case Kind::undefined:
    case Kind::positions: return true;
    case Kind::view: {
      const auto operands = pending_operands_of(node);
      const Kind below = operands ? node_of(operands->front()).kind() : Kind::stored;
      return below == Kind::constant || below == Kind::positions ||
             (operands && may_serve_whole(node_of(operands->front()), node));
    }
    case Kind::primitive: return node.recipe.assembles;
    case Kind::elementwise:
    case Kind::gather:
      if (node.reads_external || node.bytes() <= plan::small_bytes) return false;
      return bytes_behind(node, deepest_repeated) < node.bytes() ||
             evaluator::too_large_to_store(node.shape, node.dtype, node.device);
    case Kind::stored:
    case Kind::placeholder: break;
  }
  return false;
}

Region region_below_substitutes(const graph::Trace& trace, std::span<const Array> values) {
  return region_of(trace, values, [&](Node& node) {
    const bool fuses = node.kind() == Kind::elementwise || node.kind() == Kind::view;
    return (fuses && !node.reads_external && node.bytes() > plan::small_bytes) ||
           is_better_inside(trace, node);
  });
}

}  // namespace

bool is_generated(const graph::Trace& trace, const Array& a) {
  // Storing less than this is cheap, and lets the step use its slices where they lie.
  constexpr dim_t least_bytes = 16 * plan::small_bytes;
  dim_t room = node_of(a).bytes() / 4;
  if (node_of(a).bytes() < least_bytes) return false;
  const Region region = region_below_substitutes(trace, std::span(&a, 1));
  return std::ranges::all_of(
      region.inputs, [&](const Array& input) { return (room -= node_of(input).bytes()) >= 0; });
}

bool may_serve_whole(const Node& base, const Node& view) {
  return base.is_stored() || base.trace != 0 || base.size <= 2 * view.size;
}

Region region_of(const graph::Trace& trace, std::span<const Array> results,
                 const std::function<bool(Node&)>& absorbs) {
  Region region;
  std::unordered_set<const Node*> seen;
  std::vector<Array> pending(results.begin(), results.end());
  while (!pending.empty()) {
    Array array = std::move(pending.back());
    pending.pop_back();
    Node& node = node_of(array);
    if (!seen.insert(&node).second) continue;
    if (node.trace != 0 && graph::Trace::with_id(node.trace) == nullptr)
      refuse_traced(trace.operation(), node);
    const bool is_inner =
        node.trace == trace.id() ? node.recipe.kind != Kind::placeholder : absorbs(node);
    if (auto operands = is_inner ? pending_operands_of(node) : std::nullopt) {
      pending.insert(pending.end(), operands->begin(), operands->end());
      region.inner.push_back({std::move(array), std::move(*operands)});
    } else {
      region.inputs.push_back(std::move(array));
    }
  }
  std::ranges::sort(region.inputs, {}, [](const Array& a) { return node_of(a).sequence; });
  std::ranges::sort(region.inner, {},
                    [](const Region::Inner& each) { return node_of(each.array).sequence; });
  return region;
}

std::size_t FunctionBuilder::add_parameter(const Shape& shape, DType dtype) {
  const std::size_t id = add({.kind = Kind::stored}, shape, dtype, {});
  values_[id].usage.escapes = true;
  return id;
}

std::size_t FunctionBuilder::add(const graph::Recipe& recipe, const Shape& shape, DType dtype,
                                 std::vector<std::size_t> operands, const graph::Strided* view,
                                 const graph::Body* body) {
  values_.push_back({recipe, shape, dtype, std::move(operands), view, body, {}});
  return values_.size() - 1;
}

Function FunctionBuilder::finish() const {
  const auto ref_of = [](const Draft& value) -> graph::ValueRef {
    return {value.recipe, value.dtype, value.shape, value.operands.size(), value.view, value.body};
  };
  graph::EncodedSize size;
  for (const Draft& value : values_) size.add(ref_of(value));
  std::vector<dim_t> words(size.words());
  graph::Encoder next(words.data(), size);
  for (const Draft& value : values_)
    encode(ref_of(value), value.usage, [&](std::size_t i) { return value.operands[i]; }, next);
  return Function(words);
}

Extract extract(const graph::Trace& trace, std::span<const Array> leading,
                std::span<const Array> results, std::span<const Substitute> substitutes) {
  // Each result is computed into a buffer of its own.
  std::vector<Array> roots;
  std::unordered_set<const Node*> own;
  for (const Array& result : results) {
    const Node& node = node_of(result);
    const bool is_computed = node.trace == trace.id() && node.recipe.kind != Kind::placeholder;
    roots.push_back(is_computed && !own.contains(&node) ? result : graph::copy_of(result));
    own.insert(&node_of(roots.back()));
  }
  Region region = region_of(trace, roots, [&](Node& node) {
    return own.contains(&node) || is_better_inside(trace, node);
  });

  std::unordered_map<const Node*, const Node*> replaced;
  std::vector<Array> computed;
  for (const Substitute& each : substitutes) {
    const auto is_it = [&](const Array& a) { return &node_of(a) == &node_of(each.placeholder); };
    if (std::erase_if(region.inputs, is_it) > 0)
      replaced[&node_of(each.placeholder)] = &node_of(computed.emplace_back(each.value));
  }
  const Region first = region_below_substitutes(trace, computed);
  region.inputs.insert(region.inputs.begin(), first.inputs.begin(), first.inputs.end());
  region.inner.insert(region.inner.begin(), first.inner.begin(), first.inner.end());

  FunctionBuilder builder;
  std::unordered_map<const Node*, std::size_t> ids;
  std::vector<Array> parameters;
  for (const std::span<const Array> inputs : {leading, std::span<const Array>(region.inputs)}) {
    for (const Array& input : inputs) {
      const Node& node = node_of(input);
      if (!ids.try_emplace(&node, parameters.size()).second) continue;
      builder.add_parameter(node.shape, node.dtype);
      parameters.push_back(input);
    }
  }
  std::vector<std::uint64_t> words(parameters.size());
  std::vector<std::uint32_t> symbols(parameters.size());
  for (const auto& [array, operands] : region.inner) {
    const Node& node = node_of(array);
    if (ids.contains(&node)) continue;
    std::vector<std::size_t> below;
    below.reserve(operands.size());
    for (const Array& operand : operands) {
      const auto other = replaced.find(&node_of(operand));
      below.push_back(ids.at(other != replaced.end() ? other->second : &node_of(operand)));
    }
    ids[&node] = builder.add(node.recipe, node.shape, node.dtype, std::move(below),
                             node.view ? &*node.view : nullptr,
                             node.loop != nullptr ? node.loop->body.get() : nullptr);
    words.push_back(node.word);
    symbols.push_back(node.symbol);
  }
  std::vector<std::size_t> values;
  for (const Array& root : roots) builder.make_result(values.emplace_back(ids.at(&node_of(root))));
  return {builder.finish(), std::move(parameters), std::move(words), std::move(symbols),
          std::move(values)};
}

Function with_usage(const Function& function,
                    const std::function<void(std::size_t id, graph::Usage&)>& change) {
  std::vector<graph::Usage> usages;
  for (const graph::Value& value : function) {
    usages.push_back(value.usage);
    change(usages.size() - 1, usages.back());
  }
  return Function(function.encoded_with(usages));
}

}  // namespace ingot::tracing
