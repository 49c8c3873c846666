#include "jit/cpu/schedules/fold.hpp"

#include "jit/ir/arithmetic.hpp"
#include "jit/support/integers.hpp"

namespace ingot::cpu {
namespace {

using ir::Type;
using ir::Value;
using ir::Values;

constexpr dim_t block_steps = jit::block_length / jit::block_lanes;

void append(Values& to, std::span<const Value> more) {
  to.insert(to.end(), more.begin(), more.end());
}

void prefetch(SweepBuilder& b, int port, const FoldShape& shape, Value step) {
  const ReadAhead& ahead = shape.read_ahead;
  if (ahead.steps != 0) b.read_ahead(port, b.index(0), step + ahead.steps);
  if (ahead.distance == 0) return;
  // A step of segments moves on by one element, though it takes `block_lanes`.
  const Value lead = shape.lanes == Lanes::segments
                         ? step * (jit::block_lanes - 1)
                         : (b.row() * block_steps + step) * (ahead.pace - jit::block_lanes);
  for (dim_t place = 0; place < ahead.places; ++place) {
    b.read_ahead(port, lead + (ahead.distance + place * ahead.gap), step);
  }
}

// Ports: the operands, the states, the context, then the position, the steps and `resumes`.
Sweep build_fold(const jit::Kernel& kernel, const FoldShape& shape, const Ports& operands) {
  const jit::Pass& pass = kernel.reducer.passes[shape.pass];
  const Fields state_fields = pass.start.result_types();
  const Fields context_fields =
      shape.pass == 0 ? Fields{} : kernel.reducer.passes[shape.pass - 1].conclude.result_types();
  SweepBuilder b(kernel.scalars, kernel.tables);
  const bool of_block = shape.lanes == Lanes::of_block;
  std::vector<int> fetched;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Port& port = operands[i];
    const int number = b.add(port);
    const bool is_store = i >= kernel.first_store() && i < kernel.first_output();
    const auto spacing = shape.lanes == Lanes::segments ? port.step_stride : port.lane_stride;
    if (port.storage && spacing == 1 && !is_store) fetched.push_back(number);
  }
  const int states = b.add(state_fields, 1, shape.stream_rows * jit::block_lanes);
  const int contexts = b.add(context_fields, of_block ? 0 : 1);
  const int position = b.add(Port{});
  const int steps = b.add(Port{});
  const int resumes = b.add(Port{});

  const Values context = b.read_all(contexts, context_fields.size());
  const Value block_lane = convert(of_block ? b.lane() : b.row(), Type::i32);
  const Value first_position = b.origin(position, Type::i32) + block_lane;
  const auto take_step = [&](Value step, dim_t stream, std::span<const Value> state) {
    const Value at = step + stream * shape.stream_rows * block_steps;
    for (const int port : fetched) prefetch(b, port, shape, at);
    const Values results = b.call(kernel.body, b.read_all(0, kernel.inputs.size(), at));
    const auto stored = std::span(results).first(kernel.stores.size());
    if (shape.stores) b.write_all(static_cast<int>(kernel.first_store()), stored, at);
    Values arguments(state.begin(), state.end());
    append(arguments, context);
    append(arguments, std::span(results).subspan(stored.size()));
    arguments.push_back(first_position + convert(step, Type::i32) * jit::block_lanes);
    Values next = b.call(pass.update, arguments);
    if (shape.scans) {
      Values running = next;
      running.push_back(b.index(0));  // no scan's result depends on the count
      b.write_all(static_cast<int>(kernel.first_output()), b.call(kernel.reducer.finish, running),
                  at);
    }
    return next;
  };
  const auto each_stream = [&](auto emit) {
    Values all;
    for (dim_t stream = 0; stream < shape.streams; ++stream) append(all, emit(stream));
    return all;
  };
  const auto part = [&](const Values& all, dim_t stream) {
    return std::span(all).subspan(as_size(stream) * state_fields.size(), state_fields.size());
  };

  const Values fresh = each_stream([&](dim_t) { return b.call(pass.start, {}); });
  const Values initial = b.when(b.origin(resumes) != 0, fresh, [&] {
    return each_stream(
        [&](dim_t stream) { return b.read_all(states, state_fields.size(), b.index(stream)); });
  });
  const Values last = b.repeat(b.origin(steps), initial, [&](Value step, const Values& state) {
    return each_stream([&](dim_t stream) { return take_step(step, stream, part(state, stream)); });
  });
  for (dim_t stream = 0; stream < shape.streams; ++stream)
    b.write_all(states, part(last, stream), b.index(stream));
  return b.build(shape.scans ? "scan" : "fold",
                 {.lanes = shape.lanes == Lanes::items ? 0 : int{jit::block_lanes}});
}

}  // namespace

Fold::Fold(const jit::Kernel& kernel, Direction lane, Direction step, const FoldShape& shape)
    : lanes_of_block_(shape.lanes == Lanes::of_block), streams_(shape.streams) {
  Ports operands;
  for (std::size_t i = 0; i < (shape.scans ? kernel.operands() : kernel.first_output()); ++i) {
    const Strides strides{0, lane.stride(i), step.stride(i)};
    strides_.push_back(strides);
    // Where the lanes' stride follows from the steps', or the reverse, both are compiled in.
    const bool follows =
        shape.lanes != Lanes::items && if_common(lanes_of_block_ ? strides.lane : strides.step);
    operands.emplace_back(storage_of(kernel, i), follows ? strides.lane : if_common(strides.lane),
                          follows ? strides.step : if_common(strides.step));
  }
  sweep_ = &memoised(kernel, build_fold, shape, operands);
}

void Fold::run(const RunArguments& run, const FoldCall& call) const {
  Invocation invocation(*sweep_, run);
  for (std::size_t i = 0; i < strides_.size(); ++i) {
    invocation.bind(call.origin[i], {call.row.stride(i), strides_[i].lane, strides_[i].step});
  }
  call.states.bind(invocation, call.first_state, {call.state_row_stride, 1});
  if (call.context != nullptr) {
    call.context->bind(invocation, call.first_context,
                       lanes_of_block_ ? Strides{1, 0} : Strides{0, 1});
  }
  invocation.bind(call.position).bind(call.steps).bind(call.resumes ? 1 : 0);
  invocation.run(call.rows, call.lanes);
}

}  // namespace ingot::cpu
