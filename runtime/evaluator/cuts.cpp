#include "runtime/evaluator/cuts.hpp"

#include <algorithm>

#include "jit/support/integers.hpp"
#include "runtime/evaluator/evaluate.hpp"
#include "runtime/graph/subgraph.hpp"

namespace ingot::evaluator {
namespace {

using graph::Node;
using graph::Subgraph;
using plan::Goal;

constexpr auto relaxed = std::memory_order_relaxed;

// A value's *history* is its longest path down that passes no named value. One this long has
// replaced its own predecessors, which shows a loop; the loop's other variables may have less.
constexpr dim_t loop_history = 32;
constexpr dim_t least_history = 12;
// From here on a graph is cut even if it shows no loop.
constexpr dim_t last_depth = first_depth * 4;
constexpr dim_t always_cut_bytes = dim_t{64} << 20;
// A value may keep this many times its own size alive, and any one `small_bytes`.
constexpr dim_t most_pinned_ratio = 4;
// One expression may have this many inputs of its own, perhaps borrowed before they are filled.
// More are what a loop has left behind.
constexpr dim_t most_own_inputs = 3;
// Below this, looking through a graph again costs more than storing its old states does.
constexpr dim_t least_spared_bytes = dim_t{256} << 10;

constinit std::atomic<bool> ignores_names{false};
// The newest buffers of the operands that this thread has weighed lately.
constinit thread_local std::array<std::uint64_t, 32> weighed{};

dim_t depth_of(const Node* node) { return node->depth.load(relaxed); }

// A concatenation of files is as deep as it has parts, and a cut would load all of them.
void discount_assembly(Node& node) {
  if (!node.recipe.assembles || !node.reads_external.load(relaxed)) return;
  const std::span operands = node.operands();
  node.depth.store(std::max(depth_of(operands[0]), depth_of(operands[1]) + 1), relaxed);
}

// Depths and pins go stale as the nodes below are stored.
[[gnu::flatten]] void measure(const Subgraph& nodes) {
  for (std::size_t id = nodes.stored(); id < nodes.size(); ++id) {
    nodes.node(id).measure();
    discount_assembly(nodes.node(id));
  }
}

bool has_grown_deep(const Node& fresh) {
  const dim_t depth = depth_of(&fresh);
  if (depth < first_depth) return false;
  if (depth >= 2 * first_depth)
    return depth == first_depth * floor_power_of_two(depth / first_depth);
  // Any operand may be the one that gets there, such as a running total whose loop waits for it.
  return std::ranges::any_of(fresh.operands(), [](const Node* operand) {
    return depth_of(operand) < first_depth && depth_of(operand) >= first_depth / 2;
  });
}

bool is_excessive(dim_t pinned, const Node& node) {
  return pinned > plan::small_bytes && pinned / most_pinned_ratio > node.bytes();
}

// Whether an operand that seems to pin much memory is being combined with newer data. The estimate
// counts what others hold anyway, so it takes a walk to know, once for each set of buffers.
bool has_grown_heavy(const Node& fresh) {
  if (fresh.pins.bytes() <= plan::small_bytes) return false;
  bool is_heavy = false;
  for (const Node* operand : fresh.operands()) {
    const std::uint64_t newest = operand->pins.newest();
    if (newest < fresh.pins.newest() && is_excessive(operand->pins.bytes(), *operand))
      is_heavy |= std::exchange(weighed[newest % weighed.size()], newest + 1) != newest + 1;
  }
  return is_heavy;
}

// Whether other pending work reads this one, which the program itself can no longer name.
bool is_old_state(const Subgraph& nodes, std::size_t id) {
  return !nodes.is_stored(id) && nodes.escapes(id) && !nodes.node(id).has_handle();
}

bool has_outside_readers(const Subgraph& nodes) {
  for (std::size_t id = nodes.stored(); id < nodes.size(); ++id) {
    if (is_old_state(nodes, id)) return true;
  }
  return false;
}

// Whether other pending work, such as a running total, reads a large array's earlier states. A cut
// here would store them all. That work is deeper, so its own cut is near, and takes them in turn.
bool feeds_other_work(const Subgraph& nodes) {
  if (depth_of(&nodes.node(nodes.size() - 1)) >= 2 * first_depth) return false;
  bool is_large = false;
  bool is_read = false;
  for (std::size_t id = 0; id < nodes.size(); ++id) {
    const Node& node = nodes.node(id);
    // The loop's constants lie below this range, and its present state above.
    if (depth_of(&node) < least_history || depth_of(&node) > first_depth / 2) continue;
    is_large |= node.bytes() >= least_spared_bytes;
    is_read |= is_old_state(nodes, id);
  }
  return is_large && is_read;
}

// Gives `ends` each node below the top, with its longest path down that passes none for which
// `ends` was true.
template <class Ends>
void measure_histories(const Subgraph& nodes, Ends ends) {
  std::vector<dim_t> lengths(nodes.size() - 1);
  for (std::size_t id = nodes.stored(); id < lengths.size(); ++id) {
    const Node& node = nodes.node(id);
    dim_t below = 0;
    for (const Node* operand : node.operands())
      below = std::max(below, operand->is_stored() ? 0 : lengths[nodes.id_of(*operand)]);
    const dim_t length = std::min(below + 1, depth_of(&node));
    lengths[id] = ends(id, length) ? 0 : length;
  }
}

// A temporary's depth is mostly that of the variables that it reads, and a variable's is its own.
std::vector<Node*> variables_of_loop(const Subgraph& nodes) {
  std::vector<Node*> variables;
  bool shows_loop = false;
  measure_histories(nodes, [&](std::size_t id, dim_t history) {
    Node& node = nodes.node(id);
    if (!node.has_handle()) return false;
    if (history >= least_history && 2 * history > depth_of(&node)) variables.push_back(&node);
    shows_loop |= history >= loop_history;
    return true;
  });
  return shows_loop ? variables : std::vector<Node*>();
}

// For a program that keeps every state.
std::vector<Node*> checkpoints(const Subgraph& nodes) {
  std::vector<Node*> chosen;
  measure_histories(nodes, [&](std::size_t id, dim_t length) {
    const bool is_due = length >= first_depth && nodes.node(id).has_handle();
    if (is_due) chosen.push_back(&nodes.node(id));
    return is_due;
  });
  return chosen;
}

std::vector<Node*> choose_deep(const Subgraph& nodes) {
  const Node& top = nodes.node(nodes.size() - 1);
  const dim_t depth = depth_of(&top);
  if (depth < first_depth) return {};
  std::vector<Node*> roots;
  if (ignores_names.load(relaxed)) {
    std::ranges::copy_if(top.operands(), std::back_inserter(roots),
                         [](const Node* operand) { return depth_of(operand) >= least_history; });
  } else {
    roots = variables_of_loop(nodes);
    if (roots.empty() && depth >= last_depth) roots = checkpoints(nodes);
  }
  const dim_t capacity = options_for(top.device, Goal::cut).capacity;
  std::erase_if(roots, [&](const Node* root) {
    if (!is_only_generated(*root)) return root->bytes() > capacity / 2;
    return depth < last_depth || plan::is_large(root->bytes(), capacity);
  });
  return roots;
}

// Adds the named values that keep much unnamed memory alive, if that is older than the newest data
// or has piled up. Other pending work may share that memory, and is then evaluated in its turn.
void add_heavy(const Subgraph& nodes, std::vector<Node*>& roots) {
  struct Pinned {
    dim_t bytes = 0;
    dim_t borrowed_bytes = 0;
    dim_t buffers = 0;
  };
  const Node& top = nodes.node(nodes.size() - 1);
  std::vector<Pinned> pinned(nodes.size() - 1);
  for (std::size_t id = 0; id < pinned.size(); ++id) {
    Node& node = nodes.node(id);
    Pinned& own = pinned[id];
    if (nodes.is_stored(id)) own = {node.pins.bytes(), node.borrowed ? node.pins.bytes() : 0, 1};
    for (const Node* operand : nodes.operands(id)) {
      // The first consumer takes it all, so that each buffer counts once.
      const Pinned below = std::exchange(pinned[nodes.id_of(*operand)], {});
      own = {own.bytes + below.bytes, own.borrowed_bytes + below.borrowed_bytes,
             own.buffers + below.buffers};
    }
    if (!node.has_handle()) continue;
    const dim_t older = node.pins.newest() < top.pins.newest() ? own.bytes - own.borrowed_bytes : 0;
    if (is_excessive(own.buffers > most_own_inputs ? own.bytes : older, node) &&
        depth_of(&node) > 1)
      roots.push_back(&node);
    own = {};
  }
}

// Adds the small, unnamed values below the roots that other pending work reads. Left pending, each
// would keep its history alive, and have it computed again.
void add_old_states(const Subgraph& nodes, std::vector<Node*>& roots) {
  std::vector<bool> is_below(nodes.size());
  for (const Node* root : roots) is_below[nodes.id_of(*root)] = true;
  for (std::size_t id = nodes.size(); id-- > 0;) {
    if (!is_below[id] || nodes.is_stored(id)) continue;
    for (const Node* operand : nodes.operands(id)) is_below[nodes.id_of(*operand)] = true;
    Node& node = nodes.node(id);
    if (is_old_state(nodes, id) && depth_of(&node) > 1 && node.bytes() <= plan::small_bytes)
      roots.push_back(&node);
  }
}

void cut(Node& fresh, bool is_deep, bool is_heavy) {
  Node* const top = &fresh;
  std::vector<Node*> roots;
  std::vector<graph::NodeRef> held;  // since another thread may store their consumers meanwhile
  if (const Subgraph nodes(std::span(&top, 1), Subgraph::Optional()); nodes.size() > 0) {
    measure(nodes);
    const bool has_readers = has_outside_readers(nodes);
    if (is_deep && !(has_readers && feeds_other_work(nodes))) roots = choose_deep(nodes);
    if (is_heavy) add_heavy(nodes, roots);
    if (has_readers && !ignores_names.load(relaxed)) add_old_states(nodes, roots);
    held.reserve(roots.size());
    for (Node* root : roots) held.push_back(share(*root));
  }
  if (roots.empty()) return;
  if (!evaluate_unasked(roots, Goal::cut) && roots.size() > 1) {
    for (Node* root : roots) evaluate_unasked(std::span(&root, 1), Goal::cut);
  }
  measure_again(fresh);
}

}  // namespace

void cut_alike_on_all_ranks() { ignores_names.store(true, relaxed); }

void measure_again(Node& node) {
  Node* const top = &node;
  measure(Subgraph(std::span(&top, 1), Subgraph::Optional()));
}

bool is_only_generated(const Node& node) {
  return node.bytes() > std::max(always_cut_bytes, node.pins.bytes());
}

void cut_if_overgrown(Node& fresh) {
  discount_assembly(fresh);
  const bool is_deep = has_grown_deep(fresh), is_heavy = has_grown_heavy(fresh);
  if (is_deep || is_heavy) cut(fresh, is_deep, is_heavy);
}

}  // namespace ingot::evaluator
