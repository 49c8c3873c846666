#include "runtime/graph/node.hpp"

#include "jit/support/per_thread.hpp"
#include "runtime/plan/records.hpp"

namespace ingot::graph {
namespace {

constinit std::atomic<std::uint64_t> next_sequence{0};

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

Node::Node(const Shape& extents, DType type, Device place)
    : shape(extents),
      size(volume(extents)),
      dtype(type),
      device(place),
      sequence(next_sequence.fetch_add(1, std::memory_order_relaxed)) {}

void* Node::operator new(std::size_t bytes) {
  DeadNodes* const kept = per_thread<DeadNodes>();
  return kept != nullptr && kept->count > 0 ? kept->blocks[--kept->count] : ::operator new(bytes);
}

void Node::operator delete(void* memory) noexcept {
  DeadNodes* const kept = per_thread<DeadNodes>();
  if (kept == nullptr || kept->count == DeadNodes::most) return ::operator delete(memory);
  kept->blocks[kept->count++] = memory;
}

void Node::destroy(Node* dead) noexcept {
  while (dead != nullptr) {
    const std::unique_ptr<Node> last(std::exchange(dead, dead->next_dead_));
    if (last->noted.load(std::memory_order_relaxed)) plan::pass_record_on(*last, nullptr);
    for (Node* operand : std::span(last->operands).first(last->recipe.operand_count)) {
      if (operand->drop_reference()) operand->next_dead_ = std::exchange(dead, operand);
    }
  }
}

}  // namespace ingot::graph

ingot::graph::Node& ingot::detail::Internals::empty_node() {
  static auto* const empty = new graph::Node({0}, f32, Device::cpu());
  return *empty;
}
