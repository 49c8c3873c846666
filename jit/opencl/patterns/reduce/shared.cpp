// Neighbouring work-items take neighbouring lanes of a block, or the same lanes of neighbouring
// rows if those are closer in memory.
#include "jit/opencl/patterns/reduce/blocks.hpp"

namespace ingot::opencl::reductions {
namespace {

using jit::block_lanes;
using jit::Pass;

// A vector of f32, or a work-group that spans four times as many columns.
constexpr dim_t most_lanes_per_item = 4;

// Of a work-item. A second pass finds nothing in a GPU's caches, so it reads what the first kept.
constexpr dim_t most_kept_bytes = 256;
constexpr dim_t most_kept_instructions = 2048;

// The work-items that share a task.
struct Team {
  dim_t group_size;
  /// Whether neighbouring work-items take neighbouring rows.
  bool goes_across;
  /// The lanes of a work-item, and how many elements of each it loads together.
  dim_t lanes = 1;
  dim_t depth = 1;
  /// The first elements of its lane, whose feeds stay in registers.
  dim_t kept = 0;

  dim_t items_per_task() const { return block_lanes / lanes; }
  dim_t slots() const { return group_size / items_per_task(); }
};

dim_t kept_for(const Problem& problem, dim_t strip) {
  const jit::Kernel& kernel = problem.kernel;
  const jit::Axes& inner = problem.geometry.inner;
  if (kernel.reducer.passes.size() == 1 || inner.size() > 1) return 0;
  const dim_t most =
      std::min({std::min(inner[0].extent, jit::block_length) / block_lanes,
                most_kept_bytes / bytes_of(feed_types(kernel)),
                most_kept_instructions / static_cast<dim_t>(work_per_element(kernel))});
  return most / strip * strip;
}

Team team_for(const Problem& problem) {
  const jit::Axes& inner = problem.geometry.inner;
  const dim_t slot_bytes = SharedPasses::bytes_per_slot(problem.kernel.reducer);
  const auto group_size = [&](dim_t lanes) {
    return problem.group_size(ceil_div(slot_bytes * lanes, block_lanes));
  };
  // A few columns fill no cache line, but sixteen of their rows do.
  Team team{group_size(1),
            problem.is_column_like() && problem.geometry.kept.back().extent >= block_lanes / 2};
  // A short block has little to load together, and a long source would only take longer to build.
  if (problem.limits.cpu_tuning || volume(inner) < 4 * block_lanes) return team;
  const dim_t tasks = volume(problem.geometry.kept) * ceil_div(volume(inner), jit::block_length);
  const dim_t strip = longest_strip(problem);
  if (fills_device(problem, tasks * block_lanes)) team.kept = kept_for(problem, strip);
  dim_t lanes = team.kept > 0 ? 1 : std::min(strip, most_lanes_per_item);
  // A work-item's lanes must lie in one line along the last axis.
  if (inner.size() > 1) lanes = std::min(lanes, inner.back().extent & -inner.back().extent);
  if (!team.goes_across) lanes = vector_width(problem, inner.back(), lanes);
  if (fills_device(problem, tasks * block_lanes / lanes) && group_size(lanes) == team.group_size)
    team.lanes = lanes;
  const dim_t steps = std::min(inner.back().extent, jit::block_length) / block_lanes;
  // Where a row has several lines, a strip that would cross into the next is taken singly.
  const dim_t fitting = inner.size() > 1 ? steps / 4 : steps;
  team.depth = std::clamp<dim_t>(floor_power_of_two(fitting), 1, strip / team.lanes);
  return team;
}

class GroupPasses final : public SharedPasses {
 public:
  GroupPasses(const Blocks& blocks, const Team& team)
      : SharedPasses(blocks.problem().kernel.reducer, team.slots(), block_lanes),
        blocks_(blocks),
        problem_(blocks.problem()),
        team_(team) {}

  // Runs the body for the elements that are kept, if the block has them all.
  void write_kept(SourceWriter& source) {
    if (team_.kept == 0) return;
    kept_ = source.arrays("__private", "kept", feed_types(problem_.kernel), team_.kept);
    each_lane(source, [&] {
      source.block(if_kept(), [&] {
        source.locate_inner("first + lane");
        for (dim_t done = 0; done < team_.kept; done += team_.depth) {
          const std::vector<Names> feeds =
              run_strip(source, {.letter = 'i',
                                 .count = team_.depth,
                                 .spacing = std::to_string(block_lanes),
                                 .skipped = done});
          for (dim_t j = 0; j < team_.depth; ++j)
            source.assign(at(kept_, std::to_string(done + j)), feeds[as_size(j)]);
        }
      });
    });
  }

 private:
  std::string if_kept() const { return fmt::format("if (length >= {})", team_.kept * block_lanes); }

  Names shared_arrays(SourceWriter& source, const Types& types, dim_t length) override {
    return source.arrays("__local", "shared", types, length);
  }

  void barrier(SourceWriter& source) override { source.barrier(); }

  void write_slot(SourceWriter& source, const Writer& inside) const {
    blocks_.write_task(source, fmt::format("group * {} + slot", team_.slots()), inside);
  }

  void each_lane(SourceWriter& source, const Writer& inside) override {
    const bool across = team_.goes_across;
    const dim_t fast = across ? team_.slots() : team_.items_per_task();
    source.block("", [&] {
      source.line("const int slot = (uint)lid {} {};", across ? '%' : '/', fast);
      source.line("const int lane = (uint)lid {} {} * {};", across ? '/' : '%', fast, team_.lanes);
      write_slot(source, inside);
    });
  }

  void each_slot(SourceWriter& source, const Writer& inside) override {
    source.block(fmt::format("if (lid < {})", team_.slots()), [&] {
      source.line("const int slot = lid;");
      write_slot(source, inside);
    });
  }

  void finish(SourceWriter& source, const Names& summary) override {
    blocks_.write_summary(source, summary);
  }

  std::vector<Names> fold(SourceWriter& source, const Pass& pass, const Names& context) override {
    std::vector<Names> states(as_size(team_.lanes));
    for (Names& state : states)
      state = source.variables("state", pass.start.result_types(), source.call(pass.start, {}));
    const auto& retry = problem_.kernel.reducer.retry;
    const bool is_rare = retry && &pass == &retry->pass;
    source.line("int i = lane;");
    if (team_.kept > 0 && !is_rare) {
      source.block(if_kept(), [&] {
        for (dim_t j = 0; j < team_.kept; ++j) {
          source.assign(states[0],
                        source.call(pass.update, states[0] + context +
                                                     at(kept_, std::to_string(j)) + Names{"i"}));
          source.line("i += {};", block_lanes);
        }
      });
    }
    source.block(fmt::format("for (; i < length; i += {})", block_lanes), [&] {
      if (team_.lanes * team_.depth > 1 && !is_rare)
        source.block("", [&] { write_strips(source, pass, states, context); });
      for (std::size_t j = 0; j < states.size(); ++j) {
        source.block(fmt::format("if (i + {} < length)", j), [&] {
          blocks_.write_update(source, pass, states[j], context, fmt::format("i + {}", j));
        });
      }
    });
    return states;
  }

  // Takes all the whole strips from `i` to the end of the block or of the line, and moves `i` on.
  void write_strips(SourceWriter& source, const Pass& pass, const std::vector<Names>& states,
                    const Names& context) const {
    const std::size_t last = problem_.geometry.inner.size() - 1;
    const dim_t step = team_.depth * block_lanes;
    source.locate_inner("first + i");
    source.line("const long behind = i{} - i;", last);
    source.line("const int end = min({} - behind, (long)length);", Signature::extent('i', last));
    source.line("#pragma unroll 1");
    source.block(
        fmt::format("for (; i + {} <= end; i += {})", step - block_lanes + team_.lanes, step), [&] {
          source.line("const long i{} = behind + i;", last);
          const Strip strip{
              'i', last, team_.depth, std::to_string(block_lanes), team_.lanes, !team_.goes_across};
          const std::vector<Names> feeds = run_strip(source, strip, blocks_.writes_stores(pass));
          for (std::size_t j = 0; j < feeds.size(); ++j) {
            const Names& state = states[j % states.size()];
            const std::string position =
                fmt::format("i + {}", j / states.size() * block_lanes + j % states.size());
            source.assign(state,
                          source.call(pass.update, state + context + feeds[j] + Names{position}));
          }
        });
  }

  const Blocks& blocks_;
  const Problem& problem_;
  Team team_;
  Names kept_;
};

class SharedBlocks final : public Blocks {
 public:
  SharedBlocks(const Problem& problem, const Team& team)
      : Blocks(problem, team.group_size, team.items_per_task()), team_(team) {}

 private:
  void write_tasks(SourceWriter& source) const override {
    GroupPasses passes(*this, team_);
    passes.write_kept(source);
    passes.write(source);
  }

  Team team_;
};

}  // namespace

std::unique_ptr<Schedule> shared_blocks(const Problem& problem) {
  const Team team = team_for(problem);
  if (team.group_size < block_lanes) return nullptr;
  return std::make_unique<SharedBlocks>(problem, team);
}

}  // namespace ingot::opencl::reductions
