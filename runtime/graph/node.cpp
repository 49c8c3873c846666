#include "runtime/graph/node.hpp"

#include "jit/support/per_thread.hpp"
#include "runtime/graph/bytes.hpp"

namespace ingot::graph {
namespace {

constinit std::atomic<bool> is_alike{false};

// Threads take numbers in blocks, since they would queue for one counter.
std::uint64_t sequence_after(std::uint64_t newest_operand) {
  static constinit std::atomic<std::uint64_t> next_block{1};
  static constinit thread_local std::pair<std::uint64_t, std::uint64_t> block{};
  auto& [next, end] = block;
  if (next == end || next <= newest_operand || is_alike_on_all_ranks()) [[unlikely]] {
    const std::uint64_t length = is_alike_on_all_ranks() ? 1 : 4096;
    next = next_block.fetch_add(length, std::memory_order_relaxed);
    end = next + length;
  }
  return next++;
}

// A loop frees its nodes a cut at a time, which is more than malloc's own cache takes.
struct DeadNodes {
#ifdef __SANITIZE_ADDRESS__
  static constexpr std::size_t most = 0;  // so that a use after free shows
#else
  static constexpr std::size_t most = 512;
#endif

  ~DeadNodes() {
    while (count > 0) ::operator delete(blocks[--count]);
  }

  std::size_t count = 0;
  std::array<void*, most> blocks;
};

}  // namespace

void make_alike_on_all_ranks() { is_alike.store(true, std::memory_order_relaxed); }
bool is_alike_on_all_ranks() { return is_alike.load(std::memory_order_relaxed); }

[[gnu::flatten]] Node::Node(const Shape& extents, DType type, Device place,
                            std::uint64_t newest_operand)
    : dtype(type),
      sequence(sequence_after(newest_operand)),
      size(volume(extents)),
      device(place),
      shape(extents) {
  // Any cast or broadcast can lead here, and callers check only the number of elements. That
  // bounds the bytes of all but the widest type.
  if (type == c128 && size > max_elements / 2) [[unlikely]]
    checked_bytes("a result", extents, type);
}

void* Node::operator new(std::size_t bytes) {
  DeadNodes* const kept = per_thread<DeadNodes>();
  return kept != nullptr && kept->count > 0 ? kept->blocks[--kept->count] : ::operator new(bytes);
}

void Node::operator delete(void* memory) noexcept {
  DeadNodes* const kept = per_thread<DeadNodes>();
  if (kept == nullptr || kept->count == DeadNodes::most) return ::operator delete(memory);
  kept->blocks[kept->count++] = memory;
}

[[gnu::flatten]] void Node::destroy(Node* dead) noexcept {
  while (dead != nullptr) {
    Node* const last = std::exchange(dead, dead->next_dead_);
    for (Node* operand : last->operands()) {
      if (operand->drop_reference(Holder::graph))
        operand->next_dead_ = std::exchange(dead, operand);
    }
    if (last->weak_references_.load(std::memory_order_acquire) == 1) {
      delete last;
    } else {
      last->buffer = {};
      last->loop = {};  // which may refer to it
      WeakRef::Drop()(last);
    }
  }
}

NodeRef WeakRef::lock() const {
  for (std::uint64_t count = node_->references_; count >> 32 != 0;) {
    if (node_->references_.compare_exchange_weak(count, count + 1)) return NodeRef(node_.get());
  }
  return nullptr;
}

NodeRef WeakRef::lock_result() const {
  for (std::uint64_t count = node_->references_; count != 0;) {
    if (node_->references_.compare_exchange_weak(count, count + 1)) return NodeRef(node_.get());
  }
  return nullptr;
}

}  // namespace ingot::graph

ingot::graph::Node& ingot::detail::Internals::empty_node() {
  static auto* const empty = new graph::Node({0}, f32, Device::cpu());
  return *empty;
}
