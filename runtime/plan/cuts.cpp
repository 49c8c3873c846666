#include "runtime/plan/cuts.hpp"

#include <algorithm>

#include "runtime/plan/evaluate.hpp"

namespace ingot::plan {
namespace {

using graph::Node;

constexpr dim_t variable_depth = 48;
constexpr dim_t any_depth = 256;
constexpr dim_t always_cut_bytes = dim_t{64} << 20;
// A variable may keep this many times its own size alive, and any one `small_bytes`.
constexpr dim_t most_pinned_ratio = 4;
// Below this, looking through a graph costs more than storing its steps does.
constexpr dim_t least_spared_bytes = dim_t{256} << 10;

// The running estimate may count a buffer twice, and counts those that others hold anyway. So when
// it looks too high, the graph is walked, once.
bool pins_too_much(Node& node) {
  const auto excessive = [&](dim_t bytes) {
    return bytes > small_bytes && bytes / most_pinned_ratio > node.bytes();
  };
  if (!excessive(node.pins.bytes()) || node.weighed.exchange(true)) return false;
  Node* const root = &node;
  dim_t all = 0;
  dim_t ours = 0;
  for (const Entry& entry : graph::Snapshot(std::span(&root, 1), {}).entries()) {
    if (entry.kind() != Kind::stored || entry.standing.source) continue;
    all += entry.bytes();
    if (!entry.standing.held) ours += entry.bytes();
  }
  node.pins.correct(all);
  return excessive(ours);
}

// Whether other pending work, such as a running total or a record of one cell, reads the variable's
// earlier values. A cut here would store them all. That work is deeper, so its own cut is near, and
// will pass through those values one at a time.
bool feeds_other_work(Node& node) {
  if (node.spared.load(std::memory_order_relaxed)) return true;
  Node* const root = &node;
  std::vector<dim_t> depths;
  for (const Entry& entry : graph::Snapshot(std::span(&root, 1), {}).entries()) {
    dim_t depth = 0;
    for (const std::size_t operand : entry.operands) depth = std::max(depth, depths[operand] + 1);
    depths.push_back(depth);
    // The loop's constants lie below this range, and its other variables above.
    if (entry.standing.held && depth >= variable_depth / 4 && depth <= variable_depth / 2) {
      node.spared = true;
      return true;
    }
  }
  return false;
}

bool is_overgrown(Node& node) {
  const dim_t depth = node.depth.load(std::memory_order_relaxed);
  const bool variable = node.assigned.load(std::memory_order_relaxed);
  if (depth < (variable ? variable_depth : any_depth))
    return variable && depth > 1 && pins_too_much(node);
  if (depth < 2 * variable_depth && node.bytes() >= least_spared_bytes && feeds_other_work(node))
    return false;
  if (!is_only_generated(node)) {
    return node.bytes() <= conditions_for(node.device, Purpose::cut).capacity / 2;
  }
  return depth >= any_depth &&
         !is_burden(node.bytes(), conditions_for(node.device, Purpose::cut).capacity);
}

}  // namespace

bool is_only_generated(const Node& node) {
  return node.bytes() > std::max(always_cut_bytes, node.pins.bytes());
}

void cut_if_overgrown(const Array& operand) {
  if (is_overgrown(graph::node_of(operand))) stored_memory(operand, Purpose::cut);
}

}  // namespace ingot::plan
