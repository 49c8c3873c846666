#include "jit/cpu/schedules/whole_block.hpp"

#include "jit/math/float_bits.hpp"
#include "jit/support/integers.hpp"

namespace ingot::cpu {
namespace {

using ir::Value;
using ir::Values;

Values joined(std::span<const Values> parts) {
  Values all;
  for (const Values& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Values joined(std::initializer_list<Values> parts) { return joined(std::span(parts)); }

Value position(ir::Builder& b, const WholeBlock& block, Value round, dim_t lane, ir::Type type) {
  return round.builder != nullptr ? convert(round * block.lanes + lane, type)
                                  : b.integer(type, lane);
}

// The pass's conclusion.
Values take_pass(ir::Builder& b, const jit::Pass& pass, const Values& context,
                 const WholeBlock& block, bool is_first) {
  const bool has_rounds = block.rounds.builder != nullptr;
  std::vector<Values> lanes(as_size(has_rounds ? block.lanes : block.rest), b.call(pass.start, {}));
  const auto update = [&](Value round, dim_t count) {
    for (dim_t lane = 0; lane < count; ++lane) {
      Values& state = lanes[as_size(lane)];
      state = b.call(pass.update, joined({state,
                                          context,
                                          block.feeds(round, lane, is_first),
                                          {position(b, block, round, lane, ir::Type::i32)}}));
    }
  };
  const auto set = [&](const Values& all) {
    auto next = all.begin();
    for (Values& state : lanes) {
      for (Value& field : state) field = *next++;
    }
  };
  if (has_rounds) {
    set(b.repeat(block.rounds, joined(lanes), [&](Value round, const Values& all) {
      set(all);
      update(round, block.lanes);
      return joined(lanes);
    }));
  }
  update(block.rounds, block.rest);
  for (std::size_t half = jit::block_lanes / 2; half > 0; half /= 2) {
    for (std::size_t j = 0; j < half && j + half < lanes.size(); ++j)
      lanes[j] = b.call(pass.merge, joined({lanes[j], lanes[j + half]}));
  }
  const Value length = position(b, block, block.rounds, block.rest, ir::Type::i32);
  return b.call(pass.conclude, joined({lanes[0], context, {b.index(0), length}}));
}

Values retried(ir::Builder& b, const jit::Retry& retry, const Values& summary,
               const WholeBlock& block) {
  Value needed = b.mask(false);
  for (const std::size_t field : retry.watched) needed = needed | !math::is_finite(summary[field]);
  return b.when(needed, summary, [&] {
    return b.call(retry.repair, joined({summary, take_pass(b, retry.pass, {}, block, false)}));
  });
}

}  // namespace

Values reduce_block(ir::Builder& b, const jit::Reducer& reducer, const WholeBlock& block) {
  Values context;
  for (const jit::Pass& pass : reducer.passes)
    context = take_pass(b, pass, context, block, &pass == reducer.passes.data());
  if (reducer.retry) context = retried(b, *reducer.retry, context, block);
  const Value length = position(b, block, block.rounds, block.rest, ir::Type::i64);
  return b.call(reducer.finish, joined({context, {length}}));
}

}  // namespace ingot::cpu
