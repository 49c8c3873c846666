#include "runtime/graph/rebuild.hpp"

#include "runtime/graph/snapshot.hpp"

namespace ingot::graph {
namespace {

Array leaf_on(const Entry& entry, std::shared_ptr<jit::Memory> memory, Device from, Device target) {
  if (entry.standing.source) return streamed(std::move(memory), entry.shape, entry.dtype, target);
  return stored(std::move(memory), entry.shape, entry.dtype, from, true).to(target);
}

}  // namespace

Array rebuilt_on(const Array& a, Device target) {
  Node* const root = &node_of(a);
  Snapshot snapshot(std::span(&root, 1), {});
  std::vector<Array> twins;
  for (const Entry& entry : snapshot.entries()) {
    const std::size_t id = twins.size();
    if (entry.kind() == Kind::stored) {
      twins.push_back(leaf_on(entry, snapshot.memory(id), a.device(), target));
      continue;
    }
    std::vector<Array> operands;
    operands.reserve(entry.operands.size());
    for (const std::size_t operand : entry.operands) operands.push_back(twins[operand]);
    twins.push_back(twin_of(entry, snapshot.word(id), operands, target));
  }
  return std::move(twins.back());
}

Array storable(const Array& a) { return kind_of(node_of(a)) == Kind::view ? copy_of(a) : a; }

}  // namespace ingot::graph
