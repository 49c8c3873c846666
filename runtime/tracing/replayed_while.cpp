// A while_loop as a replayed loop that carries its own condition.
#include <algorithm>

#include "ingot/operators.hpp"
#include "ingot/reduce.hpp"
#include "ingot/views.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/primitives/primitive.hpp"
#include "runtime/tracing/loop_state.hpp"

namespace ingot::tracing {
namespace {

bool checks_data(const graph::Trace& trace, const Array& result) {
  const auto region = region_of(trace, std::span(&result, 1), [](auto&) { return false; });
  return std::ranges::any_of(region.inner, [](const auto& each) {
    const primitives::Primitive* const primitive = node_of(each.array).recipe.primitive;
    return primitive != nullptr && primitive->runs_on_host();
  });
}

}  // namespace

// Each element stops by itself, so the loop also carries which are active, and whether any is.
Leaves replayed_while(TracedLoop& loop, const LoopState& state, const Array& holds,
                      const std::function<Array(Leaves)>& test) {
  const Shape tested = holds.shape();
  const bool stops_as_one = graph::volume(tested) == 1;
  const Array active = loop.trace.placeholder(tested, boolean, loop.device);
  std::vector<Array> next;
  for (TracedLoop::Carry& carry : loop.carries) {
    if (!stops_as_one) carry.next = where(active, carry.next, carry.placeholder);
    next.push_back(carry.next);
  }
  // The plain loop does not test the state after its last step, so that must not fail a check.
  if (checks_data(loop.trace, holds)) {
    const Array taken = loop.trace.placeholder({}, i64, loop.device);
    for (std::size_t i = 0; i < next.size(); ++i)
      next[i] = where(taken + 1 < loop.steps, next[i], loop.carries[i].placeholder);
    loop.carries.push_back({taken, graph::constant(0, {}, i64, loop.device), taken + 1});
  }
  const Array first = test(state.initial()), again = test(state.with(next, state.now()));
  if (!stops_as_one) loop.carries.push_back({active, first, again});
  const auto anywhere = [&](const Array& a) { return stops_as_one ? reshape(a, {}) : any(a); };
  loop.carries.push_back(
      {loop.trace.placeholder({}, boolean, loop.device), anywhere(first), anywhere(again)});
  return state.with(as_replay(loop, true).carries, state.initial());
}

}  // namespace ingot::tracing
