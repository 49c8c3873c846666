#include "jit/opencl/patterns/reduce/passes.hpp"

namespace ingot::opencl::reductions {
namespace {

using jit::block_lanes;
using jit::Pass;

// The condition under which a block with this summary needs the retry.
std::string needs(const jit::Retry& retry, const Names& summary) {
  std::string condition;
  for (const std::size_t field : retry.watched) {
    condition += fmt::format("{0}{1} - {1} != 0", condition.empty() ? "" : " || ", summary[field]);
  }
  return condition;
}

Names repaired(SourceWriter& source, const jit::Retry& retry, const Names& first,
               const std::function<Names()>& retried) {
  Names summary = source.variables("summary", retry.repair.result_types(), first);
  source.block(fmt::format("if ({})", needs(retry, summary)),
               [&] { source.assign(summary, source.call(retry.repair, summary + retried())); });
  return summary;
}

}  // namespace

Names write_conclusion(SourceWriter& source, const Pass& pass, const Names& context,
                       std::string_view lanes,
                       const std::function<Names(std::string_view)>& lane_at) {
  source.block(fmt::format("for (int span = {}; span > 0; span /= 2)", block_lanes / 2), [&] {
    source.block(fmt::format("for (int j = 0; j < span && j + span < {}; ++j)", lanes), [&] {
      source.assign(lane_at("j"), source.call(pass.merge, lane_at("j") + lane_at("j + span")));
    });
  });
  return source.call(pass.conclude, lane_at("0") + context + Names{"first", "length"});
}

Names write_passes(SourceWriter& source, const jit::Reducer& reducer,
                   const std::function<Names(const Pass&, const Names&)>& run) {
  Names context;
  for (const Pass& pass : reducer.passes) context = run(pass, context);
  if (!reducer.retry) return context;
  const jit::Retry& retry = *reducer.retry;
  return repaired(source, retry, context, [&] { return run(retry.pass, {}); });
}

Names write_passes(SourceWriter& source, const jit::Reducer& reducer,
                   const std::vector<Names>& feeds) {
  return write_passes(source, reducer, [&](const Pass& pass, const Names& context) {
    std::vector<Names> lanes(std::min<std::size_t>(feeds.size(), block_lanes),
                             source.call(pass.start, {}));
    for (std::size_t i = 0; i < feeds.size(); ++i) {
      Names& lane = lanes[i % lanes.size()];
      lane = source.call(pass.update, lane + context + feeds[i] + Names{std::to_string(i)});
    }
    for (std::size_t span = block_lanes / 2; span > 0; span /= 2) {
      for (std::size_t j = 0; j < span && j + span < lanes.size(); ++j)
        lanes[j] = source.call(pass.merge, lanes[j] + lanes[j + span]);
    }
    return source.call(pass.conclude,
                       lanes[0] + context + Names{"0", std::to_string(feeds.size())});
  });
}

bool SharedPasses::ends_with(const Pass& pass) const {
  return &pass == &reducer_.passes.back() && !reducer_.retry;
}

dim_t SharedPasses::bytes_per_slot(const jit::Reducer& reducer) {
  dim_t bytes =
      reducer.retry ? block_lanes * bytes_of(reducer.retry->pass.start.result_types()) : 0;
  for (const Pass& pass : reducer.passes) {
    bytes +=
        block_lanes * bytes_of(pass.start.result_types()) + bytes_of(pass.conclude.result_types());
  }
  return bytes;
}

void SharedPasses::each_array(const std::function<void(const Types&, dim_t)>& take) const {
  for (const Pass& pass : reducer_.passes) {
    take(pass.start.result_types(), lanes_ * pitch());
    if (!ends_with(pass)) take(pass.conclude.result_types(), slots_);
  }
  if (reducer_.retry) take(reducer_.retry->pass.start.result_types(), lanes_ * pitch());
}

Names SharedPasses::lane_at(const Names& lanes, std::string_view lane) const {
  return at(lanes, fmt::format("({}) * {} + slot", lane, pitch()));
}

void SharedPasses::write_fold(SourceWriter& source, const Pass& pass, const Names& lanes,
                              const Names& context) {
  const std::vector<Names> states = fold(source, pass, context);
  for (std::size_t i = 0; i < states.size(); ++i)
    source.assign(lane_at(lanes, fmt::format("lane + {}", i)), states[i]);
}

Names SharedPasses::conclude(SourceWriter& source, const Pass& pass, const Names& lanes,
                             const Names& context) const {
  return write_conclusion(source, pass, context, std::to_string(lanes_),
                          [&](std::string_view lane) { return lane_at(lanes, lane); });
}

void SharedPasses::write(SourceWriter& source) {
  Names context;
  for (const Pass& pass : reducer_.passes) {
    const Names lanes = shared_arrays(source, pass.start.result_types(), lanes_ * pitch());
    const Names next =
        ends_with(pass) ? Names{}
                        : at(shared_arrays(source, pass.conclude.result_types(), slots_), "slot");
    each_lane(source, [&] { write_fold(source, pass, lanes, context); });
    barrier(source);
    each_slot(source, [&] {
      const Names concluded = conclude(source, pass, lanes, context);
      ends_with(pass) ? finish(source, concluded) : source.assign(next, concluded);
    });
    if (!ends_with(pass)) barrier(source);
    context = next;
  }
  if (reducer_.retry) write_retry(source, *reducer_.retry, context);
}

void SharedPasses::write_retry(SourceWriter& source, const jit::Retry& retry,
                               const Names& summaries) {
  const Names lanes = shared_arrays(source, retry.pass.start.result_types(), lanes_ * pitch());
  each_lane(source, [&] {
    source.block(fmt::format("if ({})", needs(retry, summaries)),
                 [&] { write_fold(source, retry.pass, lanes, {}); });
  });
  barrier(source);
  each_slot(source, [&] {
    finish(source, repaired(source, retry, summaries,
                            [&] { return conclude(source, retry.pass, lanes, {}); }));
  });
}

}  // namespace ingot::opencl::reductions
