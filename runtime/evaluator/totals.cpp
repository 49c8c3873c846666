#include "runtime/evaluator/totals.hpp"

#include <algorithm>

#include "jit/support/per_thread.hpp"
#include "runtime/evaluator/cuts.hpp"
#include "runtime/evaluator/evaluate.hpp"
#include "runtime/graph/subgraph.hpp"

namespace ingot::evaluator {
namespace {

using graph::Node;
using graph::Subgraph;

// Larger results may be wanted row by row, together with their consumers.
constexpr dim_t largest_total = 64;
constexpr std::size_t most_totals = 64;

// A thread's own, the oldest first.
using Totals = std::vector<graph::WeakRef>;

bool reduces_much(const Node& node) {
  if (node.recipe.kind != graph::Kind::primitive || node.recipe.axes == 0 ||
      node.size > largest_total)
    return false;
  const Node& operand = *node.operands()[0];
  return operand.bytes() > plan::small_bytes && !is_only_generated(operand);
}

// For each node, one more than the sequence number of the newest *old state* that it reads, or 0.
// That is a large value without a name, which is stored, or which later work than these totals
// builds on.
std::vector<std::uint64_t> old_states(const Subgraph& nodes) {
  std::vector<bool> is_built_on(nodes.size());
  for (std::size_t id = nodes.size(); id-- > 0;) {
    if (!is_built_on[id] && (nodes.node(id).size <= largest_total || !nodes.escapes(id))) continue;
    is_built_on[id] = true;
    for (const Node* operand : nodes.operands(id)) is_built_on[nodes.id_of(*operand)] = true;
  }
  std::vector<std::uint64_t> states(nodes.size());
  for (std::size_t id = 0; id < nodes.size(); ++id) {
    const Node& node = nodes.node(id);
    const bool is_large = node.bytes() > plan::small_bytes;
    // Totals of arrays that the program holds anyway can wait, and may share a pass.
    if (is_large && node.has_handle()) continue;
    // Nor does evaluating free borrowed memory, which may not even be filled yet.
    if (is_large && (nodes.is_stored(id) ? !node.borrowed : is_built_on[id] && node.depth > 1)) {
      states[id] = node.sequence + 1;
      continue;
    }
    for (const Node* operand : nodes.operands(id))
      states[id] = std::max(states[id], states[nodes.id_of(*operand)]);
  }
  return states;
}

// Evaluates the totals of old states, but for those of the newest.
void settle(Totals& totals, Node& latest) {
  std::vector<graph::NodeRef> held;
  std::vector<Node*> pending;
  held.reserve(totals.size());
  pending.reserve(totals.size());
  std::erase_if(totals, [&](const graph::WeakRef& total) {
    graph::NodeRef node = total.lock();
    if (node == nullptr || !node->has_handle() || node->is_stored()) return true;
    if (node->device == latest.device) pending.push_back(held.emplace_back(std::move(node)).get());
    return false;
  });
  if (pending.size() < 3) return;
  if (const Subgraph nodes(pending, Subgraph::Optional()); nodes.size() > 0) {
    const std::vector<std::uint64_t> states = old_states(nodes);
    const auto state_of = [&](const Node* node) { return states[nodes.id_of(*node)]; };
    const std::uint64_t newest = state_of(std::ranges::max(pending, {}, state_of));
    std::erase_if(
        pending, [&](const Node* node) { return state_of(node) == 0 || state_of(node) == newest; });
  } else {
    return;
  }
  if (!pending.empty() && evaluate_unasked(pending, plan::Goal::exist)) measure_again(latest);
}

}  // namespace

void track_totals(Node& fresh) {
  const bool is_reduction = reduces_much(fresh);
  if (!is_reduction && std::ranges::none_of(fresh.operands(), &Node::has_weak_references)) return;
  Totals* const totals = per_thread<Totals>();
  if (totals == nullptr) return;
  // A total that is used is not put aside. What finishes it, as `sum(u) / n` does, takes its
  // place.
  bool is_total = is_reduction;
  for (const Node* operand : fresh.operands()) {
    const auto is_operand = [&](const graph::WeakRef& total) { return total.refers_to(*operand); };
    if (std::erase_if(*totals, is_operand) > 0 && fresh.size <= operand->size) is_total = true;
  }
  if (!is_total || fresh.reads_external) return;
  if (totals->size() == most_totals) totals->erase(totals->begin());
  totals->emplace_back(fresh);
  if (is_reduction) settle(*totals, fresh);
}

}  // namespace ingot::evaluator
