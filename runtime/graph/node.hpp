// A node of the lazy graph. Its value never changes; evaluation only swaps its recipe for a buffer.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <utility>

#include "runtime/graph/build.hpp"
#include "runtime/graph/pins.hpp"
#include "runtime/graph/provenance.hpp"

namespace ingot::graph {

/// build.hpp says what each means. Those up to `gather` can be fused into their consumers.
enum class Kind : std::uint8_t {
  stored,
  undefined,
  constant,
  positions,
  elementwise,
  view,
  gather,
  reduce,
  scan,
  update,
  scatter,
  bins,
  compact,
};

/// Whether a node of this kind is the result of a kernel of its own.
constexpr bool is_barrier(Kind kind) { return kind > Kind::gather; }

/// How a node is computed, as far as planning cares.
struct Recipe {
  const void* operation = nullptr;  // an Operation or a Reduction
  std::uint32_t axes = 0;           // one bit per reduced or scanned axis
  Kind kind = Kind::undefined;
  DType word_dtype{};  // of a constant's word
  std::uint16_t operand_count = 0;
};

/// A thread that claims nodes to compute them. In a progress callback it may wait for another.
struct Claimant {
  const Claimant* waits_for = nullptr;
  /// How often waiters had been woken by then. After one more time, the wait is over.
  int waiting_since = 0;
};

class Node final {
 public:
  Node(const Shape& extents, DType type, Device place);

  /// Each thread keeps the memory of some dead nodes for its next ones.
  static void* operator new(std::size_t bytes);
  static void operator delete(void* memory) noexcept;

  dim_t bytes() const { return size * size_of(dtype); }

  void retain() noexcept { references_.fetch_add(1, std::memory_order_relaxed); }
  /// For a pointer that owns no reference.
  bool retain_if_alive() noexcept {
    for (dim_t count = references(); count > 0;) {
      if (references_.compare_exchange_weak(count, count + 1)) return true;
    }
    return false;
  }
  /// Frees whatever becomes unreachable, without recursion.
  static void release(Node* node) noexcept {
    if (node != nullptr && node->drop_reference()) destroy(node);
  }
  dim_t references() const { return references_.load(std::memory_order_acquire); }

  const Shape shape;
  const dim_t size;
  const DType dtype;
  const Device device;
  /// Increases with each node, so operands come before their consumers, in program order.
  const std::uint64_t sequence;

  // Estimates that decide where a growing graph is cut.
  std::atomic<dim_t> depth{0};
  Pins pins;
  /// One more than the sequence of the newest variable or buffer that it is or reads, or 0.
  std::atomic<std::uint64_t> state{0};
  /// Whether it may be among the records of plan/records.hpp.
  std::atomic<bool> noted{false};
  /// Whether it has been assigned to a variable.
  std::atomic<bool> assigned{false};
  /// Whether plan/cuts.cpp has walked its graph to count the bytes that it pins.
  std::atomic<bool> weighed{false};
  /// Whether its cut is put off, since other pending work reads its earlier values.
  std::atomic<bool> spared{false};
  /// Whether it was built on a source. That may since have been stored.
  std::atomic<bool> reads_source{false};
  /// Set before the node is shared.
  Provenance provenance;

  // Once the node is shared, the rest is guarded by graph_mutex().
  Recipe recipe;
  std::array<Node*, max_operands> operands;
  std::uint64_t word = 0;
  std::shared_ptr<jit::Memory> memory;
  bool borrowed = false;
  /// Whether an evaluation has computed it without keeping it.
  bool reached = false;
  /// The fork generation in which a thread is computing it, or -1.
  int claim = -1;
  const Claimant* claimant = nullptr;
  // Scratch for a walk, which has seen the node if `visit` is its number.
  std::uint64_t visit = 0;
  dim_t inner_references = 0;
  int number = 0;

 private:
  /// Whether that was the last.
  bool drop_reference() noexcept {
    return references_.fetch_sub(1, std::memory_order_acq_rel) == 1;
  }
  static void destroy(Node* dead) noexcept;

  std::atomic<dim_t> references_{1};
  Node* next_dead_ = nullptr;

 public:
  /// Of a view or an update. Last, so that other nodes touch few cache lines.
  std::optional<Strided> view;
};

struct Release {
  void operator()(Node* node) const noexcept { Node::release(node); }
};

/// Owns one reference.
using NodeRef = std::unique_ptr<Node, Release>;

}  // namespace ingot::graph

namespace ingot::detail {

/// The runtime's way into the public handles.
struct Internals {
  static graph::Node& node(const Array& array) {
    return array.node_ != nullptr ? *array.node_ : empty_node();
  }
  static Array adopt(graph::NodeRef node) {
    Array array;
    array.node_ = node.release();
    return array;
  }
  static std::atomic<Anchor*>& anchor(Array& array) { return array.anchor_; }

  static const Array* array(const Operand& x) { return x.array_; }
  static const Masked* masked(const Operand& x) { return x.masked_; }
  static Scalar scalar(const Operand& x) { return x.scalar_; }

 private:
  static graph::Node& empty_node();
};

}  // namespace ingot::detail

namespace ingot::graph {

inline Node& node_of(const Array& array) { return detail::Internals::node(array); }

}  // namespace ingot::graph
