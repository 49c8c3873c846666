// scan and while_loop: checks their arguments, and traces the step until its shapes have settled.
#include "ingot/loops.hpp"

#include <algorithm>

#include "ingot/elementwise.hpp"
#include "ingot/operators.hpp"
#include "ingot/reduce.hpp"
#include "ingot/views.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/loop_bounds.hpp"
#include "runtime/primitives/primitive.hpp"
#include "runtime/tracing/traced_loop.hpp"

namespace ingot {
namespace {

using detail::Leaves;
using graph::node_of;
using graph::Trace;
using tracing::LoopResults;
using tracing::TracedLoop;

// A result's number takes a byte, and a while_loop that is replayed has three of its own.
constexpr std::size_t most_results = 253;

std::optional<Shape> broadcast_of(const Shape& a, const Shape& b) {
  Shape longer = a.size() >= b.size() ? a : b;
  for (dim_t axis = 1; axis <= std::min(a.size(), b.size()); ++axis) {
    if (a[-axis] != b[-axis] && a[-axis] != 1 && b[-axis] != 1) return std::nullopt;
    longer[-axis] = a[-axis] != 1 ? a[-axis] : b[-axis];
  }
  return longer;
}

void require_device(std::string_view operation, std::span<const Array> arrays, Device device) {
  for (const Array& a : arrays) {
    if (a.device() != device) graph::reject_devices(operation, device, a.device());
  }
}

void require_few(std::string_view operation, std::size_t results) {
  if (results <= most_results) return;
  reject(operation, "expected at most {} arrays as results, got {}; stack those of one shape",
         most_results, results);
}

// What a loop carries from step to step. Its shapes grow until the step keeps them.
class LoopState {
 public:
  LoopState(std::string_view operation, std::string_view noun, Leaves init)
      : operation_(operation), noun_(noun), init_(std::move(init)) {
    require_few(operation, init_.arrays.size());
    for (const Array& a : init_.arrays) shapes_.push_back(a.shape());
  }

  std::size_t size() const { return shapes_.size(); }

  const Leaves& placeholders(const Trace& trace) {
    now_ = init_;
    for (std::size_t i = 0; i < size(); ++i) {
      const Array& a = init_.arrays[i];
      now_.arrays[i] = trace.placeholder(shapes_[i], a.dtype(), a.device());
    }
    return now_;
  }

  /// Grows each shape to that of the next state, and to `least`. Gives whether none had to.
  bool settles(const Leaves& next, const Shape& least = {}) {
    require_like(next);
    bool is_settled = true;
    for (std::size_t i = 0; i < size(); ++i) {
      const auto common = broadcast_of(shapes_[i], next.arrays[i].shape());
      const auto grown = common ? broadcast_of(*common, least) : std::nullopt;
      if (common && !grown) {
        reject(operation_, "expected a condition that broadcasts with {} of shape {}, got {}",
               name_of(i), *common, least);
      }
      // A shape can only grow by what another member had the round before.
      if (!grown || (*grown != shapes_[i] && rounds_ > 2 * size() + 2)) refuse_shape(i, next);
      graph::checked_volume(operation_, *grown);
      is_settled &= std::exchange(shapes_[i], *grown) == *grown;
    }
    ++rounds_;
    for (std::size_t i = 0; is_settled && i < size(); ++i) {
      if (broadcast_of(next.arrays[i].shape(), least) != shapes_[i]) refuse_shape(i, next);
    }
    return is_settled;
  }

  Leaves initial() const {
    Leaves all = init_;
    for (std::size_t i = 0; i < size(); ++i)
      all.arrays[i] = ops::broadcast(operation_, all.arrays[i], shapes_[i]);
    return all;
  }

  void add_to(TracedLoop& loop, const Leaves& next) {
    const Leaves first = initial();
    for (std::size_t i = 0; i < size(); ++i) {
      const Array& own = now_.arrays[i];
      if (own.size() == 0) continue;
      if (&node_of(next.arrays[i]) == &node_of(own)) {
        loop.fixed.push_back({own, first.arrays[i]});
      } else {
        loop.carries.push_back(
            {own, first.arrays[i], ops::broadcast(operation_, next.arrays[i], shapes_[i])});
        carried_.push_back(i);
      }
    }
  }

  /// The state that has these carries, and otherwise the members of `rest`.
  Leaves with(std::span<const Array> carries, Leaves rest) const {
    for (std::size_t i = 0; i < carried_.size(); ++i) rest.arrays[carried_[i]] = carries[i];
    return rest;
  }

  std::span<const Array> given() const { return init_.arrays; }
  const Leaves& now() const { return now_; }

 private:
  std::string name_of(std::size_t member) const {
    return size() == 1 ? fmt::format("the {}", noun_)
                       : fmt::format("array {} of the {}", member, noun_);
  }

  void require_like(const Leaves& next) const {
    if (next.arrays.size() != size() || next.lengths != init_.lengths) {
      reject(operation_,
             "expected the step to return a {} arranged as the initial one, of {} arrays, got {}",
             noun_, size(), next.arrays.size());
    }
    for (std::size_t i = 0; i < size(); ++i) {
      const DType before = init_.arrays[i].dtype(), after = next.arrays[i].dtype();
      require_device(operation_, std::span(&next.arrays[i], 1), init_.arrays[i].device());
      if (before == after) continue;
      reject(operation_,
             "the step changes the type of {} from {} to {}; start from an array of type {}, or "
             "convert the result with astype({})",
             name_of(i), before, after, after, before);
    }
  }

  [[noreturn]] void refuse_shape(std::size_t i, const Leaves& next) const {
    reject(operation_,
           "the step changes the shape of {} from {} to {}; start from an array of the shape that "
           "it should keep, and write into that or broadcast_to it",
           name_of(i), now_.arrays[i].shape(), next.arrays[i].shape());
  }

  std::string_view operation_;
  std::string_view noun_;
  Leaves init_;
  std::vector<Shape> shapes_;
  std::size_t rounds_ = 0;
  Leaves now_;
  // The members that change.
  std::vector<std::size_t> carried_;
};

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

bool checks_data(const Trace& trace, const Array& result) {
  const auto region = tracing::region_of(trace, std::span(&result, 1), [](auto&) { return false; });
  return std::ranges::any_of(region.inner, [](const auto& each) {
    const primitives::Primitive* const primitive = node_of(each.array).recipe.primitive;
    return primitive != nullptr && primitive->runs_on_host();
  });
}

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
