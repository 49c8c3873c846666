#include "runtime/ranks/rows.hpp"

#include "runtime/device/backends.hpp"
#include "runtime/evaluator/evaluate.hpp"
#include "runtime/exec/monitor.hpp"
#include "runtime/exec/transfer.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/primitives/primitive.hpp"
#include "runtime/ranks/evaluate.hpp"
#include "runtime/ranks/messages.hpp"
#include "runtime/ranks/shard.hpp"

namespace ingot::ranks {
namespace {

void require_rows(std::string_view operation, const Array& a) {
  if (a.ndim() == 0) reject(operation, "expected an array with rows, got shape {}", a.shape());
}

Shape with_rows(Shape shape, dim_t rows) {
  shape[0] = rows;
  return shape;
}

storage::MemoryPtr on_host(const Array& a) {
  if (a.size() == 0) return nullptr;
  const Team::Scope alone(nullptr);
  return exec::to_host(backend_of(a.device()), evaluator::stored_memory(graph::storable(a)));
}

storage::Buffer distribute(Team& team, const Array& a, const RunOptions& run) {
  graph::Node* const node = &graph::node_of(a);
  return evaluate(team, std::span(&node, 1), plan::Goal::distribute, run);
}

}  // namespace

Array join(Team& team, const Array& own) {
  Array whole;
  team.together([&] {
    require_rows("join", own);
    const storage::MemoryPtr memory = on_host(own);
    const Shape row = with_rows(own.shape(), 1);
    team.agree(Topic::join, "type and shape of a row", fmt::format("{} {}", own.dtype(), row));
    Partition rows{{0}};
    for (const std::string& message : team.meet(Topic::join, message_of(own.dim(0))))
      rows.bounds.push_back(rows.total() + value_in<dim_t>(message));
    const Shape shape = with_rows(row, rows.total());
    whole = graph::checked_volume("join", shape) == 0
                ? graph::undefined(shape, own.dtype(), own.device())
                : graph::external(Shard::make(team, rows.times(graph::volume(row)),
                                              size_of(own.dtype()), memory),
                                  shape, own.dtype(), own.device());
  });
  return whole;
}

Divided divide(Team& team, const Array& a, const RunOptions& run) {
  Divided divided;
  team.together([&] {
    exec::check_options("distribute", run);
    require_rows("distribute", a);
    const auto nothing = [&](dim_t rows) {
      return graph::undefined(with_rows(a.shape(), rows), a.dtype(), Device::cpu());
    };
    if (a.size() == 0) {
      const regions::Range rows = Partition::even(team.size()).resized(a.dim(0)).of(team.rank());
      divided = {a, nothing(rows.count()), rows.low};
      return;
    }
    // Most assignments can write their rows directly. Anything else is read through a copy.
    const graph::Node& node = graph::node_of(a);
    const bool is_assignment = node.kind() == graph::Kind::primitive &&
                               node.recipe.primitive->aliasing == primitives::Aliasing::region;
    storage::Buffer buffer = is_assignment ? distribute(team, a, run) : storage::Buffer();
    if (Shard::in(buffer) == nullptr) buffer = distribute(team, graph::copy_of(a), run);
    const Shard& shard = *Shard::in(buffer);

    const dim_t row = a.size() / a.dim(0);
    const regions::Range own = shard.elements().of(team.rank());
    divided = {graph::external(buffer, a.shape(), a.dtype(), a.device()), nothing(0),
               own.low / row};
    if (own.count() == 0) return;
    divided.own =
        graph::stored(std::const_pointer_cast<jit::Memory>(shard.own()),
                      with_rows(a.shape(), own.count() / row), a.dtype(), Device::cpu(), true);
  });
  return divided;
}

}  // namespace ingot::ranks
