#include "runtime/graph/node.hpp"

namespace ingot::graph {
namespace {

constinit std::atomic<std::uint64_t> next_sequence{0};

}  // namespace

Node::Node(const Shape& extents, DType type, Device place)
    : shape(extents),
      size(volume(extents)),
      dtype(type),
      device(place),
      sequence(next_sequence.fetch_add(1, std::memory_order_relaxed)) {}

void Node::release(Node* node) noexcept {
  Node* dead = nullptr;
  const auto drop = [&dead](Node* dropped) {
    if (dropped->references_.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    dropped->next_dead_ = std::exchange(dead, dropped);
  };
  if (node != nullptr) drop(node);
  while (dead != nullptr) {
    const std::unique_ptr<Node> last(std::exchange(dead, dead->next_dead_));
    for (std::size_t i = 0; i < last->recipe.operand_count; ++i) drop(last->operands[i]);
  }
}

}  // namespace ingot::graph

ingot::graph::Node& ingot::detail::Internals::empty_node() {
  static auto* const empty = new graph::Node({0}, f32, Device::cpu());
  return *empty;
}
