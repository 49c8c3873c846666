// A node of the lazy graph. Its value never changes; evaluation only swaps its operands for a
// buffer.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <limits>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "ingot/array.hpp"
#include "runtime/graph/recipe.hpp"
#include "runtime/storage/buffer.hpp"

namespace ingot::graph {

/// Which masks a value came through. The graph only carries it.
struct Provenance;
struct SharedLoop;

/// The memory that this thread has taken for arrays since the evaluator last reset this.
inline constinit thread_local dim_t bytes_taken = 0;
/// All that it has ever borrowed, which may wrap around.
inline constinit thread_local std::uint64_t bytes_borrowed = 0;

/// From now on, what is evaluated unasked and the order of nodes depend on the program alone, and
/// not on what else a process has done. Ranks must reach the same graph.
void make_alike_on_all_ranks();
bool is_alike_on_all_ranks();

class Node final {
 public:
  /// What holds a reference: another node or an evaluation, or the program through an Array.
  enum class Holder : std::uint64_t { graph = 1, handle = (std::uint64_t{1} << 32) + 1 };

  /// The values of `claim` that are not some thread's token.
  static constexpr std::uint64_t unclaimed = 0;
  static constexpr std::uint64_t stored = 1;

  /// It starts with one handle, and a sequence number above `newest_operand`.
  Node(const Shape& extents, DType type, Device place, std::uint64_t newest_operand = 0);

  /// Each thread keeps the memory of some dead nodes for its next ones.
  static void* operator new(std::size_t bytes);
  static void operator delete(void* memory) noexcept;

  dim_t bytes() const { return size * size_of(dtype); }
  bool is_stored() const { return claim.load(std::memory_order_acquire) == stored; }
  Kind kind() const { return is_stored() ? Kind::stored : recipe.kind; }
  std::span<Node* const> operands() const { return {operand_slots, operand_count}; }

  /// Whether it is a view that is larger than its operand, as windows and broadcasts are.
  bool repeats_elements() const { return kind() == Kind::view && size > operands()[0]->size; }
  bool is_loop_result() const { return operand_slots != own_slots.data(); }

  void retain(Holder holder) noexcept {
    references_.fetch_add(static_cast<std::uint64_t>(holder), std::memory_order_relaxed);
  }
  /// Frees whatever becomes unreachable, without recursion.
  static void release(Node* node, Holder holder) noexcept {
    if (node != nullptr && node->drop_reference(holder)) destroy(node);
  }
  dim_t references() const {
    return static_cast<std::uint32_t>(references_.load(std::memory_order_acquire));
  }
  bool has_handle() const { return references_.load(std::memory_order_relaxed) >> 32 != 0; }

  /// Derives `depth` and `reads_external` from the operands'. The caller has the claim.
  void measure() {
    constexpr auto relaxed = std::memory_order_relaxed;
    dim_t deepest = 0;
    bool external = false;
    for (const Node* operand : operands()) {
      external |= operand->reads_external.load(relaxed);
      deepest = std::max(deepest, operand->depth.load(relaxed) + 1);
    }
    depth.store(deepest, relaxed);
    reads_external.store(external, relaxed);
  }

 private:
  friend class WeakRef;

  /// Whether that was the last.
  bool drop_reference(Holder holder) noexcept {
    const auto weight = static_cast<std::uint64_t>(holder);
    // A sole owner has nobody to race with, once the weak references are known to be gone.
    if (weak_references_.load(std::memory_order_acquire) == 1 &&
        references_.load(std::memory_order_acquire) == weight)
      return true;
    return references_.fetch_sub(weight, std::memory_order_acq_rel) == weight;
  }
  static void destroy(Node* dead) noexcept;

  // What a walk of the graph reads comes first, in few cache lines.

  // All references in the low half, and the handles among them in the high half.
  std::atomic<std::uint64_t> references_{static_cast<std::uint64_t>(Holder::handle)};
  Node* next_dead_ = nullptr;
  // One more while it has any references.
  std::atomic<int> weak_references_{1};

 public:
  const DType dtype;
  /// Set before the node is shared.
  bool borrowed = false;
  /// Whether it reads a file or other ranks' rows. Like `depth`, this may be out of date
  /// once nodes below have been stored.
  std::atomic<bool> reads_external{false};
  /// Whether an evaluation has looked for what keeps it alive, since it lost its last handle.
  std::atomic<bool> is_weighed{false};
  /// What evaluations have spent on it without keeping it, as in `Recomputed`. It goes with the
  /// claim.
  float spent = 0;
  /// Unique, and higher than its operands'. A thread's own nodes are in program order.
  const std::uint64_t sequence;
  /// The innermost trace on whose placeholders it depends, or 0. Set before the node is shared.
  std::uint64_t trace = 0;
  /// The longest path down to a leaf.
  std::atomic<dim_t> depth{0};

  /// `stored` is final, and lets any thread read `buffer`. Until then, that and the next three
  /// fields belong to the thread whose token is here: see subgraph.hpp.
  std::atomic<std::uint64_t> claim{unclaimed};
  /// Its place in the subgraph that claims it.
  std::size_t number = 0;
  std::size_t operand_count = 0;
  std::array<Node*, max_operands> own_slots;
  Node** operand_slots = own_slots.data();

  const dim_t size;
  const Device device;
  storage::Buffer buffer;
  /// Its least and greatest integer, once a check of indices has found them. See extremes.cpp.
  std::atomic<dim_t> least{0};
  std::atomic<dim_t> greatest{std::numeric_limits<dim_t>::min()};

  // These are set before the node is shared.
  Recipe recipe;
  /// A constant's bits, or a number that a primitive takes.
  std::uint64_t word = 0;
  /// A traced constant's: see `Trace::number`.
  std::uint32_t symbol = 0;
  std::shared_ptr<SharedLoop> loop;
  std::shared_ptr<const Provenance> provenance;
  const Shape shape;
  /// Of a view, or the region of an assignment.
  std::optional<Strided> view;
};

struct Release {
  void operator()(Node* node) const noexcept { Node::release(node, Node::Holder::graph); }
};

/// Owns one reference that is not a handle.
using NodeRef = std::unique_ptr<Node, Release>;

inline NodeRef share(Node& node) {
  node.retain(Node::Holder::graph);
  return NodeRef(&node);
}

/// Keeps neither the node's buffer nor its operands alive.
class WeakRef {
 public:
  /// Only before any other thread has the node.
  explicit WeakRef(Node& node) : node_(&node) {
    constexpr auto relaxed = std::memory_order_relaxed;
    node.weak_references_.store(node.weak_references_.load(relaxed) + 1, relaxed);
  }

  bool is_named_and_pending() const { return node_->has_handle() && !node_->is_stored(); }
  /// Null if the node has no handle: an evaluation then relies on being alone to reach it.
  NodeRef lock() const;
  /// For a loop's result, of which no evaluation assumes that: null only if it is dead.
  NodeRef lock_result() const;

 private:
  friend class Node;

  struct Drop {
    void operator()(Node* node) const noexcept {
      if (node->weak_references_.load(std::memory_order_acquire) == 1 ||
          --node->weak_references_ == 0)
        delete node;
    }
  };

  std::unique_ptr<Node, Drop> node_;
};

/// What the results of one loop share.
struct SharedLoop {
  std::shared_ptr<const Body> body;
  /// In place of each node's own slots, which may be too few. Each pending result owns them.
  std::vector<Node*> operands;
  /// The results that are computed along with any other, if they are still alive: running the loop
  /// again would cost more than storing them.
  std::vector<WeakRef> companions;
};

}  // namespace ingot::graph

namespace ingot::detail {

/// The runtime's way into the public handles.
struct Internals {
  static graph::Node& node(const Array& array) {
    return array.node_ != nullptr ? *array.node_ : empty_node();
  }
  /// Takes over the handle that a new node starts with.
  static Array adopt(graph::Node* node) {
    Array array;
    array.node_ = node;
    return array;
  }
  static std::atomic<Anchor*>& anchor(Array& array) { return array.anchor_; }

  static const Array* array(const Operand& x) { return x.array_; }
  static const Masked* masked(const Operand& x) { return x.masked_; }
  static Scalar scalar(const Operand& x) { return x.scalar_; }

  static std::uint32_t symbol(Scalar x) { return x.symbol_; }
  static Scalar with_symbol(Scalar x, std::uint32_t symbol) {
    x.symbol_ = symbol;
    return x;
  }

 private:
  static graph::Node& empty_node();
};

}  // namespace ingot::detail

namespace ingot::graph {

inline Node& node_of(const Array& array) { return detail::Internals::node(array); }

/// A handle to a node that the caller keeps alive.
inline Array handle_to(Node& node) {
  node.retain(Node::Holder::handle);
  return detail::Internals::adopt(&node);
}

}  // namespace ingot::graph
