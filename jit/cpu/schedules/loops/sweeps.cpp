#include "jit/cpu/schedules/loops/sweeps.hpp"

#include <algorithm>

#include "jit/ir/arithmetic.hpp"
#include "jit/ir/tidy.hpp"
#include "jit/kernel/loop_kernels.hpp"
#include "jit/support/integers.hpp"

namespace ingot::cpu {
namespace {

using ir::Id;
using ir::Op;
using ir::Type;
using ir::Value;
using ir::Values;
using jit::Kernel;

// The most lanes that an executor takes side by side, where they are 32 bits wide.
constexpr dim_t widest_trip = 64;
// In instructions, summed over lanes.
constexpr dim_t work_per_round = dim_t{1} << 24;

Values joined(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Where `resumes`, the state is that of the round before, from port `saved` on.
Values resumed(SweepBuilder& b, Value resumes, int saved, Values state) {
  for (Value& part : state) part = select(resumes, b.read(saved++), part);
  return state;
}

Value flag(SweepBuilder& b) { return b.origin(b.add(Port{})) != 0; }

void read_ahead(SweepBuilder& b, const Kernel& kernel, const LoopShape& shape, Value step) {
  if (shape.steps_ahead == 0 && shape.lanes_ahead == 0) return;
  for (std::size_t i = 0; i < (shape.streaming ? kernel.first_store() : kernel.first_output());
       ++i) {
    const Port& port = shape.operands[i];
    if (port.storage && port.lane_stride == 1 && port.step_stride != 0)
      b.read_lanes_ahead(static_cast<int>(i), shape.lanes_ahead, step + shape.steps_ahead);
  }
}

// A loop that tests the condition at its foot takes no step in vain. What the condition and the
// step both compute is then carried round to the next step.
struct Rotated {
  ir::Program test;  // (state, feeds) -> (mask, shared values)
  ir::Program step;  // (state, feeds, shared values) -> state
};

Rotated rotated(const jit::Loop& loop) {
  ir::Builder b;
  const Values params = b.params(loop.step.params);
  const Value holds = b.call(loop.condition, params)[0];
  // Instructions that depend on parameters keep their order, so the test's come first.
  const ir::Program both = b.finish(joined({holds}, b.call(loop.step, params)));
  const std::vector<ir::Instr>& code = both.code;
  const Id last_tested = both.results[0];

  const std::size_t parts = loop.start.results.size();
  std::vector<bool> follows_state(code.size());
  std::vector<bool> is_used(code.size());
  for (Id id = 0; id < code.size(); ++id) {
    follows_state[id] = code[id].op == Op::param && code[id].imm < parts;
    for (const Id operand : code[id].in) {
      if (operand == ir::no_id) continue;
      if (follows_state[operand]) follows_state[id] = true;
      if (id > last_tested) is_used[operand] = true;
    }
  }
  for (const Id id : std::span(both.results).subspan(1)) is_used[id] = true;

  Rotated result{both, both};
  result.test.results = {last_tested};
  result.step.results.erase(result.step.results.begin());
  for (Id id = 0; id <= last_tested; ++id) {
    const ir::Rule rule = info(code[id].op).rule;
    if (!is_used[id] || !follows_state[id] || rule == ir::Rule::leaf || rule == ir::Rule::control)
      continue;
    result.test.results.push_back(id);
    result.step.code[id] = {
        .op = Op::param, .type = code[id].type, .imm = result.step.params.size()};
    result.step.params.push_back(code[id].type);
  }
  ir::tidy(result.test);
  return result;
}

struct Iterated {
  Values state;
  Value goes_on;
};

// Takes at most `steps` steps, and at least one. A lane that is `alone` just leaves the loop, so
// nothing need keep its state from changing.
Iterated iterate(ir::Builder& b, const jit::Loop& loop, const Values& start, const Values& feeds,
                 Value steps, bool alone) {
  const Rotated functions = rotated(loop);
  const auto parts = std::ssize(start);
  // (state, mask, shared values)
  const auto tested = [&](const Values& state) {
    return joined(state, b.call(functions.test, joined(state, feeds)));
  };
  const Values first = tested(start);
  const auto repeat = [&] {
    const Value opener = b.emit(Op::loop, Type::i64, steps);
    const Values carries = b.carry(first);
    const Values state(carries.begin(), carries.begin() + parts);
    const Values shared(carries.begin() + parts + 1, carries.end());
    Values next = b.call(functions.step, joined(joined(state, feeds), shared));
    for (std::size_t i = 0; i < next.size() && !alone; ++i)
      next[i] = select(carries[as_size(parts)], next[i], state[i]);
    next = tested(next);
    b.close(opener, carries, next, next[as_size(parts)]);
    return Values(carries.begin(), carries.begin() + parts + 1);
  };
  Values last = alone ? b.when(first[as_size(parts)],
                               Values(first.begin(), first.begin() + parts + 1), repeat)
                      : repeat();
  const Value goes_on = last.back();
  last.pop_back();
  return {last, goes_on};
}

}  // namespace

int lanes_hint(dim_t lanes) {
  if (lanes >= widest_trip) return 0;
  // Up to a vector's worth, spare lanes cost nothing.
  return static_cast<int>(lanes < narrow_extent ? ceil_power_of_two(lanes)
                                                : floor_power_of_two(lanes));
}

dim_t work_per_step(const Kernel& kernel) {
  const jit::Loop& loop = kernel.loop;
  const std::size_t work = loop.step.code.size() + loop.condition.code.size();
  return static_cast<dim_t>(kernel.pattern == jit::Pattern::recur ? work_per_element(kernel)
                                                                  : static_cast<double>(work));
}

dim_t steps_per_round(const Kernel& kernel, dim_t lanes) {
  const dim_t work = std::max(lanes, widest_trip) * std::max<dim_t>(work_per_step(kernel), 1);
  return ceil_div(work_per_round, work);
}

Fields round_fields(const Kernel& kernel) {
  Fields fields = kernel.loop.state_types();
  if (kernel.pattern == jit::Pattern::iterate) fields.push_back(Type::i32);
  return fields;
}

ChangingFeeds changing_feeds(const Kernel& kernel, const Ports& operands) {
  const std::vector<ir::Instr>& code = kernel.body.code;
  ChangingFeeds feeds;
  const std::vector<bool> changes = jit::changing_values(
      kernel.body, [&](std::size_t input) { return operands[input].step_stride != 0; });
  for (Id id = 0; id < code.size(); ++id)
    feeds.work += changes[id] && code[id].op != Op::param ? 1 : 0;
  for (std::size_t i = 0; i < kernel.body.results.size(); ++i) {
    const Id feed = kernel.body.results[i];
    if (!changes[feed]) continue;
    feeds.numbers.push_back(i);
    feeds.fields.push_back(code[feed].type == Type::mask ? Type::i32 : code[feed].type);
  }
  return feeds;
}

Sweep build_feeds(const Kernel& kernel, const Ports& operands) {
  SweepBuilder b(kernel.scalars, kernel.tables);
  for (std::size_t i = 0; i < kernel.inputs.size(); ++i)
    b.add({operands[i].storage, operands[i].step_stride});
  const Values feeds = b.call(kernel.body, b.read_all(0, kernel.inputs.size()));
  const ChangingFeeds& changing = memoised(kernel, changing_feeds, operands);
  int port = b.add(changing.fields, 1);
  for (const std::size_t i : changing.numbers)
    b.write(port++, feeds[i].type() == Type::mask ? from_mask(feeds[i], Type::i32) : feeds[i]);
  return b.build("feeds");
}

Sweep build_recur(const Kernel& kernel, const LoopShape& shape) {
  SweepBuilder b(kernel.scalars, kernel.tables);
  for (const Port& port : shape.operands) b.add(port);
  const Value steps = b.origin(b.add(Port{}));
  const Value resumes = shape.in_rounds ? flag(b) : Value{};
  const Value is_last = shape.in_rounds ? flag(b) : Value{};
  const int saved = shape.in_rounds ? b.add(round_fields(kernel), shape.lanes == 1 ? 0 : 1) : 0;
  const ChangingFeeds fed = shape.is_fed ? changing_feeds(kernel, shape.operands) : ChangingFeeds{};
  const int first_fed = b.add(fed.fields, 0, 1);
  const auto feeds = [&](Value step) {
    Values all = b.call(kernel.body, b.read_all(0, kernel.inputs.size(), step));
    int port = first_fed;
    for (const std::size_t i : fed.numbers) {
      const Value field = b.read(port++, step);
      all[i] = all[i].type() == Type::mask ? field != 0 : field;
    }
    return all;
  };
  // Value numbering leaves here whatever feeds do not change along the line.
  const Values start = b.call(kernel.loop.start, feeds({}));
  const auto take_steps = [&](const Values& first) {
    return b.repeat(steps, first, [&](Value step, const Values& state) {
      read_ahead(b, kernel, shape, step);
      Values next = b.call(kernel.loop.step, joined(state, feeds(step)));
      b.write_all(static_cast<int>(kernel.first_store()), std::span(next).subspan(state.size()),
                  step);
      next.resize(state.size());
      return next;
    });
  };
  const auto finish = [&](const Values& state) {
    b.write_all(static_cast<int>(kernel.first_output()), b.call(kernel.loop.finish, state));
    return Values{};
  };
  if (shape.in_rounds) {
    const Values state = take_steps(resumed(b, resumes, saved, start));
    b.write_all(saved, state);
    b.when(is_last, Values{}, [&] { return finish(state); });
  } else {
    finish(take_steps(start));
  }
  return b.build("recur", {.lanes = shape.lanes, .streaming = shape.streaming, .recurrent = true});
}

Sweep build_iterate(const Kernel& kernel, const LoopShape& shape) {
  SweepBuilder b(kernel.scalars, kernel.tables);
  for (const Port& port : shape.operands) b.add(port);
  const jit::Loop& loop = kernel.loop;
  const Values feeds = b.call(kernel.body, b.read_all(0, kernel.inputs.size()));
  const Values start = b.call(loop.start, feeds);
  const bool alone = shape.lanes == 1;
  Iterated end;
  if (shape.in_rounds) {
    const Value steps = b.origin(b.add(Port{}));
    const Value resumes = flag(b);
    const int saved = b.add(round_fields(kernel), alone ? 0 : 1);
    end = iterate(b, loop, resumed(b, resumes, saved, start), feeds, steps, alone);
    b.write_all(saved, joined(end.state, {from_mask(end.goes_on, Type::i32)}));
  } else {
    end = iterate(b, loop, start, feeds, b.argument(Type::i64, loop.limit), alone);
  }
  b.write_all(static_cast<int>(kernel.first_store()),
              b.call(loop.finish, joined(end.state, feeds)));
  return b.build("iterate", {.lanes = shape.lanes, .recurrent = true});
}

}  // namespace ingot::cpu
