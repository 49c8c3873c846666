#include "runtime/evaluator/holders.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "jit/support/integers.hpp"
#include "runtime/plan/options.hpp"
#include "runtime/primitives/primitive.hpp"

namespace ingot::evaluator {
namespace {

using graph::Kind;
using graph::Node;
using graph::Subgraph;

// Dead buffers may take this many times the bytes of their holders.
constexpr double most_held_ratio = 2;
// Holders that are better left until they are asked for get this many times the slack.
constexpr dim_t deferred_slack_ratio = 32;
// Nor are those started unasked if they pass over this many times the bytes that they would free.
constexpr double most_deferred_work = 64;
// Nothing could stop a loop that runs unasked. This takes a minute or so.
constexpr double most_unasked_loop_work = 0x1p40;
// One expression may borrow this many arrays before they are filled. More are a loop's leavings.
constexpr int most_borrowed_inputs = 4;

// Dead buffers share 64 bits, and each bit weighs as much as all of its buffers. So a set's weight
// is never too low.
using BufferSet = std::uint64_t;

struct Holding {
  BufferSet owned = 0;
  BufferSet borrowed = 0;
  dim_t largest = 0;
};

// What computing a value involves, besides what the roots need anyway.
struct Inputs {
  dim_t largest = 0;
  // It reads a file, memory that may not be filled yet, or a large generated array.
  bool are_deferred = false;
  // The bytes of the largest value that it computes.
  dim_t longest = 0;
  // It may run for ever, or throw an error that the roots would be blamed for.
  bool must_be_asked = false;
};

bool may_never_end(const Node& node) {
  if (node.loop == nullptr || !node.recipe.primitive->is_unbounded) return false;
  std::vector<dim_t> sizes;
  std::vector<std::uint64_t> words;
  for (const Node* operand : node.operands()) {
    sizes.push_back(operand->size);
    words.push_back(operand->word);
  }
  return node.loop->body->most_work(sizes, words) > most_unasked_loop_work;
}

struct Holder {
  Node* node;
  BufferSet buffers;
  dim_t largest;
  bool is_deferred;
};

class Survey {
 public:
  Survey(const Subgraph& nodes, std::span<Node* const> roots, bool is_cut)
      : nodes_(nodes), has_roots_(!roots.empty()), is_cut_(is_cut), values_(nodes.size()) {
    for (const Node* root : roots) values_[nodes.id_of(*root)].is_root = true;
    for (std::size_t id = nodes.size(); id-- > 0;) {
      if (!is_evaluated(id)) continue;
      for (const Node* operand : nodes.operands(id)) ++values_[nodes.id_of(*operand)].readers;
    }
    for (std::size_t id = 0; id < nodes.size(); ++id)
      nodes.is_stored(id) ? add_stored(id) : add_pending(id);
  }

  std::vector<Node*> overdue(dim_t slack) const {
    std::vector<Node*> chosen;
    add_overdue(false, static_cast<double>(slack), chosen);
    if (!has_roots_) add_overdue(true, static_cast<double>(slack * deferred_slack_ratio), chosen);
    return chosen;
  }

  // The dead values below the roots that other work reads. A large one with little history is
  // cheaper to compute again.
  void add_old_states(std::vector<Node*>& chosen) const {
    for (std::size_t id = nodes_.stored(); id < nodes_.size(); ++id) {
      Node& node = nodes_.node(id);
      const Value& value = values_[id];
      const dim_t least_depth = node.bytes() <= plan::small_bytes ? 2 : 12;
      if (value.is_dead && node.references() > value.readers && node.depth >= least_depth)
        chosen.push_back(&node);
    }
  }

 private:
  struct Value {
    bool is_root = false;
    bool is_dead = false;
    // Among the values that are evaluated.
    dim_t readers = 0;
    // What its consumers take over.
    Holding holding;
    Inputs inputs;
  };

  bool is_evaluated(std::size_t id) const { return values_[id].is_root || values_[id].readers > 0; }

  BufferSet add_buffer(const Node& node) {
    const std::size_t bit = buffers_++ % weights_.size();
    weights_[bit] += static_cast<double>(node.bytes());
    return BufferSet{1} << bit;
  }

  double weight_of(BufferSet buffers) const {
    double bytes = 0;
    for (; buffers != 0; buffers &= buffers - 1)
      bytes += weights_[as_size(std::countr_zero(buffers))];
    return bytes;
  }

  void add_stored(std::size_t id) {
    const Node& node = nodes_.node(id);
    Value& value = values_[id];
    value.inputs = {node.bytes(), node.borrowed};
    if (node.has_handle() || node.buffer.is_external() || node.bytes() < node_bytes) return;
    if (node.borrowed) {
      if (!has_roots_) value.holding.borrowed = add_buffer(node);
    } else if (!has_roots_ || is_evaluated(id)) {
      value.holding = {.owned = add_buffer(node), .largest = node.bytes()};
    }
  }

  // A product's operands are broadcast to all its terms, which makes no array of that size.
  const Inputs& inputs_of(const Node& reader, const Node& operand) const {
    const std::size_t id = nodes_.id_of(operand);
    const bool is_factor = reader.recipe.kind == Kind::primitive &&
                           reader.recipe.primitive->reuses_operands && !nodes_.is_stored(id) &&
                           operand.recipe.kind == Kind::view;
    return values_[is_factor ? nodes_.id_of(*operand.operands()[0]) : id].inputs;
  }

  void add_pending(std::size_t id) {
    Node& node = nodes_.node(id);
    Value& value = values_[id];
    auto& [owned, borrowed, largest] = value.holding;
    for (const Node* operand : node.operands()) {
      const Value& below = values_[nodes_.id_of(*operand)];
      const Inputs& inputs = inputs_of(node, *operand);
      value.holding = {owned | below.holding.owned, borrowed | below.holding.borrowed,
                       std::max(largest, below.holding.largest)};
      value.inputs = {std::max(value.inputs.largest, inputs.largest),
                      value.inputs.are_deferred || inputs.are_deferred,
                      std::max(value.inputs.longest, inputs.longest),
                      value.inputs.must_be_asked || inputs.must_be_asked};
    }
    const bool is_primitive = node.recipe.kind == Kind::primitive;
    const bool is_generated = is_only_generated(node.bytes(), value.inputs.largest);
    value.inputs.are_deferred = !is_evaluated(id) && (value.inputs.are_deferred || is_generated);
    value.inputs.must_be_asked =
        !is_evaluated(id) &&
        (value.inputs.must_be_asked || may_never_end(node) ||
         (has_roots_ && is_primitive && node.recipe.primitive->runs_on_host()));
    value.inputs.longest = std::max(value.inputs.longest, node.bytes());
    if (is_evaluated(id) && is_primitive)
      value.inputs.largest = std::max(value.inputs.largest, node.bytes());

    if (value.is_root || node.has_handle()) {
      if (std::popcount(borrowed) <= most_borrowed_inputs) borrowed = 0;
      // The plan stores such a result anyway, unless little of it is read.
      const bool is_planned = value.is_root || (is_primitive && is_evaluated(id));
      const bool is_too_long =
          value.inputs.are_deferred && static_cast<double>(value.inputs.longest) >
                                           most_deferred_work * weight_of(owned | borrowed);
      if (!is_planned && !is_too_long && !value.inputs.must_be_asked && (owned | borrowed) != 0)
        holders_.push_back({&node, owned | borrowed, largest, value.inputs.are_deferred});
      value.holding = {};
    } else if (is_evaluated(id) && (is_primitive || (node.references() > 1 && !is_generated))) {
      add_dead(node, value);
    }
  }

  // The evaluation stores it, or may.
  void add_dead(const Node& node, Value& value) {
    value.is_dead = true;
    // Only a cut stores a view, or what could stream from a file.
    const bool takes_memory = is_cut_ || (node.recipe.kind != Kind::view && !node.reads_external);
    if (!takes_memory || node.bytes() < node_bytes) return;
    if (is_cut_ || node.recipe.kind == Kind::primitive) value.holding = {};
    value.holding.owned |= add_buffer(node);
    value.holding.largest = std::max(value.holding.largest, node.bytes());
  }

  // A holder that one buffer outweighs is always due, since it would also make a write copy that
  // buffer. The others may share their buffers, as the fields of a simulation do.
  void add_overdue(bool deferred, double slack, std::vector<Node*>& chosen) const {
    const auto allowance = [](const Holder& holder) {
      return most_held_ratio * static_cast<double>(holder.node->bytes());
    };
    const auto is_small = [&](const Holder& holder) {
      return static_cast<double>(holder.largest) > allowance(holder);
    };
    BufferSet all = 0, shared = 0;
    double allowed = slack;
    for (const Holder& holder : holders_) {
      if (holder.is_deferred != deferred) continue;
      all |= holder.buffers;
      if (is_small(holder)) continue;
      shared |= holder.buffers;
      allowed += std::min(allowance(holder), weight_of(holder.buffers));
    }
    if (weight_of(all) <= slack) return;
    const bool is_excessive = weight_of(shared) > allowed;
    for (const Holder& holder : holders_) {
      if (holder.is_deferred == deferred &&
          (is_small(holder) || (is_excessive && weight_of(holder.buffers) > allowance(holder))))
        chosen.push_back(holder.node);
    }
  }

  const Subgraph& nodes_;
  bool has_roots_;
  bool is_cut_;
  std::vector<Value> values_;
  std::vector<Holder> holders_;
  std::array<double, 64> weights_{};
  std::size_t buffers_ = 0;
};

}  // namespace

std::vector<Node*> overdue_holders(const Subgraph& nodes, dim_t slack) {
  return Survey(nodes, {}, false).overdue(slack);
}

std::vector<Node*> overdue_holders(const Subgraph& nodes, std::span<Node* const> roots,
                                   bool is_cut) {
  std::vector<Node*> all(roots.begin(), roots.end());
  // A holder's own history may have holders in turn.
  for (;;) {
    const Survey survey(nodes, all, is_cut);
    const std::vector<Node*> more = survey.overdue(0);
    all.insert(all.end(), more.begin(), more.end());
    if (!more.empty()) continue;
    if (is_cut) survey.add_old_states(all);
    return {all.begin() + std::ssize(roots), all.end()};
  }
}

std::vector<Node*> holders_of_files(const Subgraph& nodes) {
  std::vector<Node*> holders;
  std::vector<bool> holds(nodes.size());
  for (std::size_t id = 0; id < nodes.size(); ++id) {
    Node& node = nodes.node(id);
    const auto is_held = [&](const Node* operand) -> bool { return holds[nodes.id_of(*operand)]; };
    holds[id] = nodes.is_stored(id) ? node.buffer.is_source()
                                    : std::ranges::any_of(node.operands(), is_held);
    if (!holds[id] || !node.has_handle()) continue;
    holders.push_back(&node);
    holds[id] = false;
  }
  return holders;
}

}  // namespace ingot::evaluator
