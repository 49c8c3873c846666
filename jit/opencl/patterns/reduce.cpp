// Reductions, in the order of jit/kernel/reducer.hpp. A *task* summarises one block of one row.
#include "jit/opencl/patterns/tree.hpp"

namespace ingot::opencl {
namespace {

using jit::block_lanes;
using jit::block_length;
using jit::Pass;

// Up to here, sixteen work-items would spend longer merging their lanes than filling them.
constexpr dim_t longest_short_row = 32;

enum class Strategy : std::uint8_t {
  /// A work-item per lane, so that neighbours read neighbours; lanes merge in local memory.
  shared,
  /// A work-item per task, for short rows.
  alone,
  /// The same with a loop over whole sets of lanes, which a CPU's compiler turns into vectors.
  vector,
};

dim_t local_bytes_per_lane(const jit::Reducer& reducer) {
  dim_t bytes = 0;
  for (const Pass& pass : reducer.passes) {
    bytes += bytes_of(pass.start.result_types()) +
             ceil_div(bytes_of(pass.conclude.result_types()), block_lanes);
  }
  if (reducer.retry) bytes += bytes_of(reducer.retry->pass.start.result_types());
  return bytes;
}

// The condition under which a block with this summary needs the retry.
std::string needs(const jit::Retry& retry, const Names& summary) {
  std::string condition;
  for (const std::size_t field : retry.watched) {
    condition += fmt::format("{0}{1} - {1} != 0", condition.empty() ? "" : " || ", summary[field]);
  }
  return condition;
}

Strategy strategy_for(const Problem& problem) {
  if (volume(problem.geometry.inner) <= longest_short_row) return Strategy::alone;
  if (problem.suits_cpu() && !problem.is_column_like()) return Strategy::vector;
  const bool fits = problem.group_size(local_bytes_per_lane(problem.kernel.reducer)) >= block_lanes;
  return fits ? Strategy::shared : Strategy::alone;
}

dim_t group_size_for(const Problem& problem, Strategy strategy) {
  if (strategy == Strategy::shared)
    return problem.group_size(local_bytes_per_lane(problem.kernel.reducer));
  return strategy == Strategy::vector ? std::min(problem.group_size(), block_lanes)
                                      : problem.group_size();
}

class Reduce final : public Schedule {
 public:
  explicit Reduce(const Problem& problem)
      : problem_(problem),
        reducer_(problem.kernel.reducer),
        elements_(volume(problem.geometry.inner)),
        strategy_(strategy_for(problem)),
        tree_(problem, elements_, block_length),
        blocks_{"blocks",
                {"totals"},
                {"first_row", "rows", "first_leaf", "leaves", "elements"},
                group_size_for(problem, strategy_)} {}

  void write(SourceWriter& source) const override {
    source.entry_point(blocks_, [&] {
      strategy_ == Strategy::shared ? write_shared(source) : write_alone(source);
    });
    tree_.write_finish(source, [&] {
      const Names total = tree_.write_total(source);
      source.block("if (is_last)", [&] {
        source.locate_kept("first_row + row");
        write_result(source, total);
      });
    });
  }

  dim_t scratch_words() const override { return tree_.scratch_words(); }

  void enqueue(Enqueuer& enqueuer) const override {
    const dim_t items_per_task = strategy_ == Strategy::shared ? block_lanes : 1;
    tree_.each_chunk(enqueuer, [&](const Chunk& chunk) {
      enqueuer.launch(blocks_, chunk.rows * chunk.leaves * items_per_task, {chunk.totals},
                      {chunk.first_row, chunk.rows, chunk.first_leaf, chunk.leaves, elements_});
      tree_.finish(enqueuer, chunk);
    });
  }

 private:
  bool is_last(const Pass& pass) const { return &pass == &reducer_.passes.back(); }

  // Runs `inside` if the task exists, with its block's `first` position and `length`.
  void write_task(SourceWriter& source, std::string_view task, const Writer& inside) const {
    source.block(fmt::format("if ({} < rows * leaves)", task), [&] {
      tree_.write_task(source, task);
      source.line("const long first = (first_leaf + leaf) * {};", block_length);
      source.line("const int length = min(elements - first, {}l);", block_length);
      source.locate_kept("first_row + row");
      inside();
    });
  }

  // Only one pass writes the stores.
  void write_update(SourceWriter& source, const Pass& pass, const Names& state,
                    const Names& context, const std::string& position) const {
    source.locate_inner("first + " + position);
    const Names feeds = source.feeds(is_last(pass));
    source.assign(state, source.call(pass.update, state + context + feeds + Names{position}));
  }

  // Merges the first `lanes` lanes, each `lane_at(its number)`, and concludes the pass.
  static Names write_conclusion(SourceWriter& source, const Pass& pass, const Names& context,
                                std::string_view lanes,
                                const std::function<Names(std::string_view)>& lane_at) {
    source.block(fmt::format("for (int span = {}; span > 0; span /= 2)", block_lanes / 2), [&] {
      source.block(fmt::format("for (int j = 0; j < span && j + span < {}; ++j)", lanes), [&] {
        source.assign(lane_at("j"), source.call(pass.merge, lane_at("j") + lane_at("j + span")));
      });
    });
    return source.call(pass.conclude, lane_at("0") + context + Names{"first", "length"});
  }

  void write_result(SourceWriter& source, const Names& summary) const {
    source.write_outputs(source.call(reducer_.finish, summary + Names{"elements"}));
  }

  void write_summary(SourceWriter& source, const Names& summary) const {
    source.block(fmt::format("if (elements <= {})", block_length),
                 [&] { write_result(source, summary); });
    source.block("else", [&] { tree_.store(source, "totals", "row * leaves + leaf", summary); });
  }

  dim_t shared_tasks() const { return blocks_.group_size / block_lanes; }

  // Where the lanes of a group's tasks lie in local memory. The pitch is odd, so that neither lanes
  // nor tasks share a memory bank.
  Names local_lanes(SourceWriter& source, const Pass& pass) const {
    return source.arrays("__local", "lanes", pass.start.result_types(),
                         block_lanes * (shared_tasks() + 1));
  }
  Names local_lane(const Names& lanes, std::string_view lane, std::string_view slot) const {
    return at(lanes, fmt::format("({}) * {} + {}", lane, shared_tasks() + 1, slot));
  }

  // Every work-item runs `fill` for its `lane` of task `slot`. Then the first few take one task
  // each, number `lid`, which costs less than a barrier per level of merging.
  void write_shared_pass(SourceWriter& source, const Writer& fill, const Writer& conclude) const {
    write_task(source, fmt::format("group * {} + slot", shared_tasks()), fill);
    source.barrier();
    source.block(fmt::format("if (lid < {})", shared_tasks()), [&] {
      write_task(source, fmt::format("group * {} + lid", shared_tasks()), conclude);
    });
  }

  void write_shared_lane(SourceWriter& source, const Pass& pass, const Names& lanes,
                         const Names& context, bool unrolls) const {
    const Names state =
        source.variables("state", pass.start.result_types(), source.call(pass.start, {}));
    if (unrolls) source.line("#pragma unroll 8");
    source.block(fmt::format("for (int i = lane; i < length; i += {})", block_lanes),
                 [&] { write_update(source, pass, state, context, "i"); });
    source.assign(local_lane(lanes, "lane", "slot"), state);
  }

  Names write_shared_conclusion(SourceWriter& source, const Pass& pass, const Names& lanes,
                                const Names& context) const {
    return write_conclusion(source, pass, context, "length",
                            [&](auto lane) { return local_lane(lanes, lane, "lid"); });
  }

  void write_shared(SourceWriter& source) const {
    const dim_t tasks = shared_tasks();
    const bool across = problem_.is_column_like();
    source.line("const int lane = lid {} {}, slot = lid {} {};", across ? '/' : '%',
                across ? tasks : block_lanes, across ? '%' : '/', across ? tasks : block_lanes);
    const bool unrolls = problem_.unrolls_loads();
    Names contexts;
    for (const Pass& pass : reducer_.passes) {
      const bool ends = is_last(pass) && !reducer_.retry;
      const Names lanes = local_lanes(source, pass);
      const Names next = source.arrays("__local", "contexts",
                                       ends ? Types{} : pass.conclude.result_types(), tasks);
      write_shared_pass(
          source, [&] { write_shared_lane(source, pass, lanes, at(contexts, "slot"), unrolls); },
          [&] {
            const Names concluded =
                write_shared_conclusion(source, pass, lanes, at(contexts, "lid"));
            ends ? write_summary(source, concluded) : source.assign(at(next, "lid"), concluded);
          });
      if (!ends) source.barrier();
      contexts = next;
    }
    if (reducer_.retry) write_shared_retry(source, *reducer_.retry, contexts);
  }

  void write_shared_retry(SourceWriter& source, const jit::Retry& retry,
                          const Names& summaries) const {
    const Names lanes = local_lanes(source, retry.pass);
    write_shared_pass(
        source,
        [&] {
          source.block(fmt::format("if ({})", needs(retry, at(summaries, "slot"))),
                       [&] { write_shared_lane(source, retry.pass, lanes, {}, false); });
        },
        [&] {
          write_repaired_summary(source, retry, at(summaries, "lid"), [&] {
            return write_shared_conclusion(source, retry.pass, lanes, {});
          });
        });
  }

  void write_repaired_summary(SourceWriter& source, const jit::Retry& retry, const Names& first,
                              const std::function<Names()>& retried) const {
    const Names summary = source.variables("summary", tree_.types(), first);
    source.block(fmt::format("if ({})", needs(retry, summary)),
                 [&] { source.assign(summary, source.call(retry.repair, summary + retried())); });
    write_summary(source, summary);
  }

  void write_alone(SourceWriter& source) const {
    write_task(source, "item", [&] {
      Names context;
      for (const Pass& pass : reducer_.passes) context = write_lone_pass(source, pass, context);
      if (!reducer_.retry) return write_summary(source, context);
      const jit::Retry& retry = *reducer_.retry;
      write_repaired_summary(source, retry, context,
                             [&] { return write_lone_pass(source, retry.pass, {}); });
    });
  }

  Names write_lone_pass(SourceWriter& source, const Pass& pass, const Names& context) const {
    const std::string used = fmt::format(
        fmt::runtime(strategy_ == Strategy::vector ? "{}" : "min(length, {})"), block_lanes);
    const Names lanes = source.arrays("__private", "lanes", pass.start.result_types(), block_lanes);
    source.block(fmt::format("for (int j = 0; j < {}; ++j)", used),
                 [&] { source.assign(at(lanes, "j"), source.call(pass.start, {})); });
    source.block("", [&] { write_lanes(source, pass, lanes, context); });
    return write_conclusion(source, pass, context, used,
                            [&](auto lane) { return at(lanes, lane); });
  }

  void write_lanes(SourceWriter& source, const Pass& pass, const Names& lanes,
                   const Names& context) const {
    source.line("int i = 0;");
    if (strategy_ == Strategy::vector) {
      source.block(fmt::format("for (; i + {0} <= length; i += {0})", block_lanes), [&] {
        source.block("", [&] {
          source.locate_inner("first + i");
          source.prefetch_inputs();
        });
        source.line("#pragma clang loop vectorize(assume_safety) vectorize_width({})", block_lanes);
        source.block(fmt::format("for (int j = 0; j < {}; ++j)", block_lanes),
                     [&] { write_update(source, pass, at(lanes, "j"), context, "i + j"); });
      });
    }
    source.block("for (; i < length; ++i)", [&] {
      write_update(source, pass, at(lanes, fmt::format("i & {}", block_lanes - 1)), context, "i");
    });
  }

  Problem problem_;
  const jit::Reducer& reducer_;
  dim_t elements_;
  Strategy strategy_;
  Tree tree_;
  EntryPoint blocks_;
};

}  // namespace

std::unique_ptr<Schedule> reduce_schedule(const Problem& problem) {
  return std::make_unique<Reduce>(problem);
}

}  // namespace ingot::opencl
