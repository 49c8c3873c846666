// scan and while_loop: checks their arguments, and traces the step until its shapes have settled.
#include "ingot/loops.hpp"

#include "ingot/views.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/ops/loop_bounds.hpp"
#include "runtime/tracing/loop_state.hpp"

namespace ingot {
namespace {

using detail::Leaves;
using graph::Trace;
using tracing::LoopResults;
using tracing::LoopState;
using tracing::require_device;
using tracing::require_few;
using tracing::TracedLoop;

// Puts the walked axis of each array first, and gives its extent.
dim_t walk_first(Leaves& xs, dim_t axis) {
  if (xs.arrays.empty())
    reject("scan", "expected an array to walk; for n steps without one, pass arange(n)");
  for (Array& x : xs.arrays) {
    if (axis >= x.ndim() || axis < -x.ndim()) {
      reject("scan",
             "expected each array of xs to have axis {}, got shape {}; a negative axis counts from "
             "each array's end",
             axis, x.shape());
    }
    x = moveaxis(x, axis, 0);
    if (x.dim(0) == xs.arrays[0].dim(0)) continue;
    reject("scan",
           "expected xs of one length along axis {}, got {} and {}; slice them to one length, and "
           "let the step capture what it does not walk",
           axis, xs.arrays[0].dim(0), x.dim(0));
  }
  return xs.arrays[0].dim(0);
}

Shape stacked_shape(const Array& y, dim_t axis, dim_t steps) {
  if (axis > y.ndim() || axis < -y.ndim() - 1 || y.ndim() == max_rank) {
    reject("scan",
           "cannot stack outputs of shape {} on axis {}; give them more axes with "
           "expand_dims, or move the walked axis of xs first",
           y.shape(), axis);
  }
  Shape shape;
  for (dim_t i = 0, place = axis < 0 ? axis + y.ndim() + 1 : axis; i <= y.ndim(); ++i)
    shape.push_back(i == place ? steps : y.dim(i < place ? i : i - 1));
  graph::checked_volume("scan", shape);
  return shape;
}

}  // namespace

std::pair<Leaves, Leaves> detail::scan_leaves(const ScanStep& step, Leaves init, Leaves xs,
                                              const LoopOptions& options) {
  const dim_t steps = walk_first(xs, options.axis);
  const Device device = xs.arrays[0].device();
  require_device("scan", xs.arrays, device);
  require_device("scan", init.arrays, device);
  ops::LoopBounds bounds;
  for (LoopState state("scan", "carry", std::move(init));;) {
    const Trace trace("scan");
    TracedLoop loop{trace, device, steps, options.reverse, options.axis};
    Leaves slices = xs;
    for (Array& x : slices.arrays) {
      const Shape shape = x.shape();
      const Array own = trace.placeholder(Shape(std::span(shape).subspan(1)), x.dtype(), device);
      loop.slices.push_back({own, std::exchange(x, own)});
    }
    bounds.start(state.placeholders(trace).arrays, slices.arrays);
    auto [next, ys] = step(state.now(), std::move(slices));
    if (!state.settles(next) || bounds.learns(state.given(), next.arrays, xs.arrays)) continue;
    require_device("scan", ys.arrays, device);
    require_few("scan", state.size() + ys.arrays.size());
    for (Array& y : ys.arrays) {
      if (y.size() != 0) loop.outputs.push_back(y);
      y = graph::undefined(stacked_shape(y, options.axis, steps), y.dtype(), device);
    }
    state.add_to(loop, next);
    if (steps == 0 || loop.carries.size() + loop.outputs.size() == 0)
      return {state.initial(), std::move(ys)};
    std::optional<LoopResults> results = as_kernel(loop);
    if (!results) results = as_replay(loop);
    auto stacked = results->outputs.begin();
    for (Array& y : ys.arrays) {
      if (y.size() != 0) y = std::move(*stacked++);
    }
    return {state.with(results->carries, state.initial()), std::move(ys)};
  }
}

Leaves detail::while_leaves(const std::function<Array(Leaves)>& condition,
                            const std::function<Leaves(Leaves)>& step, Leaves init,
                            dim_t max_steps) {
  if (max_steps < 0) reject("while_loop", "expected max_steps of 0 or more, got {}", max_steps);
  if (init.arrays.empty()) reject("while_loop", "expected a state of at least one array");
  const Device device = init.arrays[0].device();
  require_device("while_loop", init.arrays, device);
  const auto test = [&](Leaves s) { return condition(std::move(s)).astype(boolean); };
  ops::LoopBounds bounds;
  for (LoopState state("while_loop", "state", std::move(init));;) {
    const Trace trace("while_loop");
    const Leaves& now = state.placeholders(trace);
    bounds.start(now.arrays);
    const Array holds = test(now);
    require_device("while_loop", std::span(&holds, 1), device);
    const Leaves next = step(now);
    if (!state.settles(next, holds.shape()) || bounds.learns(state.given(), next.arrays)) continue;
    TracedLoop loop{trace, device, max_steps};
    state.add_to(loop, next);
    if (max_steps == 0 || loop.carries.empty()) return state.initial();
    if (const auto results = as_kernel(loop, &holds))
      return state.with(results->carries, state.initial());
    return replayed_while(loop, state, holds, test);
  }
}

}  // namespace ingot
