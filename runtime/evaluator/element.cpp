#include "runtime/evaluator/element.hpp"

#include <cstring>

#include "runtime/graph/subgraph.hpp"

namespace ingot::evaluator {
namespace {

// Deeper chains of views are rare, and are left to a kernel.
constexpr int most_views = 8;

dim_t position_in_base(const graph::Strided& view, dim_t position) {
  dim_t found = view.offset;
  for (dim_t axis = view.shape.size(); position != 0 && axis-- > 0; position /= view.shape[axis])
    found += position % view.shape[axis] * view.strides[axis];
  return found;
}

bool load(graph::Node& node, dim_t position, std::span<std::byte> out, int views) {
  if (node.is_stored()) {
    const jit::Memory* const memory = node.buffer.memory();
    // An evaluation knows what to say of memory that a fork caught half written.
    if (memory == nullptr || memory->host() == nullptr || memory->overwritten_in >= 0) return false;
    std::memcpy(out.data(), memory->host() + position * std::ssize(out), out.size());
    return true;
  }
  if (node.recipe.kind != graph::Kind::view || views == most_views) return false;
  const graph::BriefClaim claim(node);
  return claim && load(*node.operands()[0], position_in_base(*node.view, position), out, views + 1);
}

}  // namespace

bool load_element(graph::Node& node, std::span<std::byte> out) { return load(node, 0, out, 0); }

}  // namespace ingot::evaluator
