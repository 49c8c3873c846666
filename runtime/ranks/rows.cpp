#include "runtime/ranks/rows.hpp"

#include "runtime/device/backends.hpp"
#include "runtime/graph/rebuild.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/plan/evaluate.hpp"
#include "runtime/ranks/evaluate.hpp"
#include "runtime/ranks/notes.hpp"
#include "runtime/ranks/part.hpp"
#include "runtime/stream/transfer.hpp"
#include "runtime/stream/watch.hpp"

namespace ingot::ranks {
namespace {

void require_rows(std::string_view operation, const Array& a) {
  if (a.ndim() == 0) reject(operation, "expected an array with rows, got shape {}", a.shape());
}

Shape with_rows(Shape shape, dim_t rows) {
  shape[0] = rows;
  return shape;
}

stream::MemoryPtr on_host(const Array& a) {
  if (a.size() == 0) return nullptr;
  const Team::Scope alone(nullptr);
  return stream::to_host(backend_of(a.device()), plan::stored_memory(graph::storable(a)));
}

std::shared_ptr<Part> spread(Team& team, const Array& a, const RunOptions& run) {
  graph::Node* const node = &graph::node_of(a);
  return std::dynamic_pointer_cast<Part>(
      evaluate(team, std::span(&node, 1), plan::Purpose::spread, run));
}

}  // namespace

Array join(Team& team, const Array& own) {
  Array whole;
  team.together([&] {
    require_rows("join", own);
    const stream::MemoryPtr memory = on_host(own);
    const Shape row = with_rows(own.shape(), 1);
    team.agree(Occasion::join, "type and shape of a row", fmt::format("{} {}", own.dtype(), row));
    Division rows{{0}};
    for (const std::string& note : team.meet(Occasion::join, note_of(own.dim(0))))
      rows.bounds.push_back(rows.total() + value_in<dim_t>(note));
    const Shape shape = with_rows(row, rows.total());
    whole = graph::checked_volume("join", shape) == 0
                ? graph::undefined(shape, own.dtype(), own.device())
                : graph::streamed(Part::make(team, rows.times(graph::volume(row)),
                                             size_of(own.dtype()), memory),
                                  shape, own.dtype(), own.device());
  });
  return whole;
}

Divided divide(Team& team, const Array& a, const RunOptions& run) {
  Divided divided;
  team.together([&] {
    stream::check_options("distribute", run);
    require_rows("distribute", a);
    const auto nothing = [&](dim_t rows) {
      return graph::undefined(with_rows(a.shape(), rows), a.dtype(), Device::cpu());
    };
    if (a.size() == 0) {
      const plan::Range rows = Division::even(team.size()).resized(a.dim(0)).of(team.rank());
      divided = {a, nothing(rows.count()), rows.low};
      return;
    }
    // Most assignments can write their rows directly. Anything else is read through a copy.
    const bool is_update = graph::kind_of(graph::node_of(a)) == graph::Kind::update;
    std::shared_ptr<Part> part = is_update ? spread(team, a, run) : nullptr;
    if (part == nullptr) part = spread(team, graph::copy_of(a), run);

    const dim_t row = a.size() / a.dim(0);
    const plan::Range own = part->elements().of(team.rank());
    divided = {graph::streamed(part, a.shape(), a.dtype(), a.device()), nothing(0), own.low / row};
    if (own.count() == 0) return;
    divided.own =
        graph::stored(std::const_pointer_cast<jit::Memory>(part->own()),
                      with_rows(a.shape(), own.count() / row), a.dtype(), Device::cpu(), true);
  });
  return divided;
}

}  // namespace ingot::ranks
