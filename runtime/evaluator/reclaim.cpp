#include "runtime/evaluator/reclaim.hpp"

#include <algorithm>

#include "ingot/error.hpp"
#include "jit/support/integers.hpp"
#include "jit/support/per_thread.hpp"
#include "runtime/evaluator/evaluate.hpp"
#include "runtime/evaluator/holders.hpp"
#include "runtime/memory/usage.hpp"
#include "runtime/primitives/primitive.hpp"

namespace ingot::evaluator {
namespace {

using graph::Node;
using graph::NodeRef;
using graph::Subgraph;

constexpr auto relaxed = std::memory_order_relaxed;

// A look at so few is never put off among ranks, where that could make them differ.
constexpr std::size_t most_free_nodes = 4096;

template <class Choose>
std::vector<NodeRef> chosen_among(const Subgraph& nodes, Choose choose) {
  std::vector<NodeRef> chosen;
  if (nodes.size() == 0) return chosen;
  const std::vector<Node*> found = choose(nodes);
  chosen.reserve(found.size());
  for (Node* node : found) chosen.push_back(share(*node));
  return chosen;
}

bool takes_new_buffer(const Node& node) {
  return node.recipe.kind == graph::Kind::primitive && !node.recipe.primitive->has_base();
}

// The nodes of one thread that may still be named and pending.
class Tracker {
 public:
  void add(Node& node) {
    while (!nodes_.empty() && !nodes_.back().is_named_and_pending()) nodes_.pop_back();
    if (nodes_.size() >= longest_) prune();
    nodes_.emplace_back(node);
  }

  /// What `choose` picks among all of them, and below `roots`. Nothing, if another thread is
  /// evaluating any.
  template <class Choose>
  std::vector<NodeRef> look(Roots roots, Choose choose) {
    prune();
    std::vector<NodeRef> named;
    std::vector<Node*> tops(roots.begin(), roots.end());
    named.reserve(nodes_.size());
    for (const graph::WeakRef& each : nodes_) {
      NodeRef node = each.lock();
      if (node != nullptr && (roots.empty() || node->device == roots[0]->device))
        tops.push_back(named.emplace_back(std::move(node)).get());
    }
    const Subgraph nodes(tops, Subgraph::IfFree());
    const bool is_free = graph::is_alike_on_all_ranks() && nodes.size() <= most_free_nodes;
    price = is_free ? 0 : node_bytes * static_cast<dim_t>(nodes.size());
    return chosen_among(nodes, choose);
  }

  /// In bytes: that of the last look, and what evaluations have had at stake since one looked.
  dim_t price = 0;
  dim_t stake = 0;
  /// Since it last looked at everything: the least memory in use, and what had been borrowed then.
  dim_t least_live = 0;
  std::uint64_t borrowed = 0;

 private:
  void prune() {
    std::erase_if(nodes_, [](const graph::WeakRef& node) { return !node.is_named_and_pending(); });
    // Soon, since a dead node's memory is used again only after this.
    longest_ = 2 * nodes_.size() + 8;
  }

  std::vector<graph::WeakRef> nodes_;
  std::size_t longest_ = 0;
};

// An error belongs to whoever asks for the value, and comes again then.
bool try_to_store(Roots holders) try {
  return evaluate_unasked(holders, plan::Goal::store);
} catch (const Error&) {
  return false;
}

void store(std::span<const NodeRef> holders) {
  std::vector<Node*> rest(holders.size());
  std::ranges::transform(holders, rest.begin(), &NodeRef::get);
  while (!rest.empty()) {
    const auto is_elsewhere = [device = rest[0]->device](const Node* node) {
      return node->device != device;
    };
    const Roots together = std::ranges::stable_partition(rest, is_elsewhere);
    if (!try_to_store(together) && together.size() > 1) {
      for (Node* holder : together) try_to_store(std::span(&holder, 1));
    }
    rest.resize(rest.size() - together.size());
  }
}

// Dead buffers can only pile up while memory grows.
bool has_grown(Tracker& tracker, const plan::Options& options, dim_t slack) {
  const dim_t live = memory::live_bytes();
  tracker.least_live = std::min(tracker.least_live, live);
  const auto borrowed = static_cast<dim_t>(
      std::min<std::uint64_t>(graph::bytes_borrowed - tracker.borrowed, graph::max_elements));
  const dim_t growth = live - tracker.least_live;
  // A look is worth any price before memory runs out, and each then leaves less room for the next.
  return growth + borrowed > std::max(tracker.price, slack) ||
         growth > std::max(slack, (options.capacity - tracker.least_live) / 4);
}

[[gnu::noinline]] void reclaim_if_due(Tracker& tracker, Device device) {
  const dim_t taken = std::exchange(graph::bytes_taken, 0);
  dim_t slack = plan::small_bytes;
  // Ranks must look at the same statements, though their limits and their small arrays may differ.
  if (graph::is_alike_on_all_ranks() && tracker.price == 0) {
    if (taken <= slack) return;
  } else {
    const plan::Options options = options_for(device, plan::Goal::store);
    slack = std::min(slack, options.capacity / 128);
    if (!has_grown(tracker, options, slack)) return;
  }
  store(tracker.look({}, [&](const Subgraph& nodes) { return overdue_holders(nodes, slack); }));
  graph::bytes_taken = 0;
  tracker.least_live = memory::live_bytes();
  tracker.borrowed = graph::bytes_borrowed;
}

}  // namespace

void track(Node& fresh) {
  Tracker* const tracker = per_thread<Tracker>();
  if (tracker == nullptr) return;
  if (graph::bytes_taken > 0) reclaim_if_due(*tracker, fresh.device);
  tracker->add(fresh);
}

Look look_for(const Subgraph& nodes) {
  dim_t dead = 0;
  dim_t least_holder = graph::max_elements;
  bool is_held_outside = false;
  for (std::size_t id = 0; id < nodes.size(); ++id) {
    const Node& node = nodes.node(id);
    if (nodes.is_root(id)) continue;
    if (node.has_handle()) {
      if (!nodes.is_stored(id)) least_holder = std::min(least_holder, node.size);
    } else if (!node.borrowed && !node.is_weighed.load(relaxed)) {
      is_held_outside |= nodes.escapes(id);
      if (node.references() > 1 || nodes.is_stored(id) || takes_new_buffer(node))
        dead = std::min(dead + node.bytes(), graph::max_elements);
    }
  }
  const Look otherwise = dead > 2 * least_holder ? Look::inside : Look::none;
  Tracker* const tracker = is_held_outside ? per_thread<Tracker>() : nullptr;
  if (tracker == nullptr) return otherwise;
  // Evaluating a node takes longer than looking at a few.
  tracker->stake += dead + 4 * node_bytes * static_cast<dim_t>(nodes.size());
  if (tracker->stake < tracker->price) return otherwise;
  tracker->stake = 0;
  for (std::size_t id = 0; id < nodes.size(); ++id) {
    if (!nodes.node(id).has_handle()) nodes.node(id).is_weighed.store(true, relaxed);
  }
  return Look::everywhere;
}

std::vector<NodeRef> holders_below(Roots roots, Look look, bool is_cut) {
  const auto choose = [&](const Subgraph& nodes) { return overdue_holders(nodes, roots, is_cut); };
  if (look == Look::everywhere) return per_thread<Tracker>()->look(roots, choose);
  return chosen_among(Subgraph(roots, Subgraph::IfFree()), choose);
}

void release_files(dim_t most_bytes) {
  // As many as share a kernel, which then serves every batch.
  constexpr std::size_t batch = 16;
  Tracker* const tracker = per_thread<Tracker>();
  if (tracker == nullptr) return;
  std::vector<NodeRef> holders = tracker->look({}, holders_of_files);
  std::ranges::stable_sort(holders, {}, [](const NodeRef& node) { return node->bytes(); });
  holders.resize(std::min(holders.size(), batch));
  dim_t bytes = 0;
  std::erase_if(holders, [&](const NodeRef& node) {
    bytes = std::min(bytes + node->bytes(), graph::max_elements);
    return node->bytes() > most_bytes || bytes > room_to_keep(node->device);
  });
  store(holders);
}

}  // namespace ingot::evaluator
