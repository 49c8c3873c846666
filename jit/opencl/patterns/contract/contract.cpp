// Contractions, in the order of jit/kernel/reducer.hpp. A task is a work-group on a tile of results
// or, where there is no tiling, a work-item on one result or a few.
#include "jit/opencl/patterns/contract/conclusion.hpp"
#include "jit/opencl/patterns/contract/tile.hpp"
#include "jit/opencl/patterns/contract/untiled.hpp"

namespace ingot::opencl {
namespace contract {
namespace {

// Fewer work-items keep a compute unit busy if each holds many results.
constexpr dim_t busy_results = 8192;
constexpr dim_t least_busy_groups = 2;
constexpr dim_t busy_cpu_tasks = 8;
// A tile with several times this many lines on both sides finds most of its factors in a cache.
constexpr dim_t uncached_lines = 16;

dim_t tasks_per_unit(const std::optional<Tiling>& tiling) {
  if (!tiling) return busy_items;
  if (tiling->is_for_cpu) return busy_cpu_tasks;
  return std::max(least_busy_groups,
                  std::min(busy_items / tiling->group_size(), busy_results / tiling->results()));
}

// What each result of a GPU's tile keeps in scratch memory while its task runs.
dim_t stack_bytes(const Problem& problem, const std::optional<Tiling>& tiling, dim_t leaf_length) {
  if (!tiling || tiling->is_for_cpu) return 0;
  const dim_t blocks =
      ceil_div(std::min(volume(problem.geometry.inner), leaf_length), jit::block_length);
  return static_cast<dim_t>(std::bit_width(as_size(blocks - 1))) *
         bytes_of(problem.kernel.reducer.merge.result_types());
}

// A task counts the factors that it reads from memory and the results that it writes.
Tasks tasks_for(const Problem& problem, const std::optional<Tiling>& tiling, dim_t leaf_length) {
  const dim_t steps = volume(problem.geometry.inner);
  const dim_t rows = tiling ? tiling->rows.lines() : results_per_item(problem);
  const dim_t columns = tiling ? tiling->columns.lines() : 1;
  const dim_t factors = (rows + columns) / ceil_div(std::min(rows, columns), uncached_lines);
  return {.bands = tiling ? tiling->tiles() : volume(problem.geometry.kept) / rows,
          .rows_per_band = rows * columns,
          .leaves = ceil_div(steps, leaf_length),
          .elements = factors * std::min(steps, leaf_length) + rows * columns,
          .is_column_like = !tiling,
          .wave = problem.hardware.compute_units * tasks_per_unit(tiling),
          .own_bytes = rows * columns * stack_bytes(problem, tiling, leaf_length)};
}

// Long leaves save scratch memory and launches, but a launch must still fill the device.
dim_t leaf_length_for(const Problem& problem, const std::optional<Tiling>& tiling) {
  dim_t length = longest_leaf;
  for (; length > jit::block_length; length /= 2) {
    const Tasks tasks = tasks_for(problem, tiling, length);
    const dim_t summaries = tasks.rows_per_band * summary_bytes(problem.kernel);
    const dim_t wanted = std::clamp<dim_t>(problem.scratch_budget() / summaries, 1, tasks.wave);
    const dim_t bytes = tasks.own_bytes + (tasks.leaves > 1 ? summaries : 0);
    if (tasks.bands >= ceil_div(wanted, tasks.leaves) &&
        problem.limits.launch_elements / tasks.elements >= wanted &&
        wanted * bytes <= problem.scratch_budget()) {
      break;
    }
  }
  return length;
}

class Contract final : public Schedule {
 public:
  explicit Contract(const Problem& problem)
      : problem_(problem),
        elements_(volume(problem.geometry.inner)),
        tiling_(tiling_for(problem)),
        leaf_length_(leaf_length_for(problem, tiling_)),
        tree_(problem, tasks_for(problem, tiling_, leaf_length_)),
        products_{tiling_ ? "tiles" : "results",
                  {"totals", "stacks"},
                  {"first_row", "rows", "first_leaf", "leaves", "leaf_length", "elements"},
                  tiling_ ? tiling_->group_size() : problem.group_size(),
                  true,
                  {"rows"}} {}

  void write(SourceWriter& source) const override {
    source.entry_point(products_, [&] {
      if (tiling_) return write_tile(source, problem_, *tiling_, tree_);
      write_untiled(source, problem_, tree_);
    });
    if (!is_one_block(problem_)) tree_.write_finish(source, [&] { write_finish(source); });
  }

  dim_t scratch_words() const override { return tree_.scratch_words() + stack_words(); }

  void enqueue(Enqueuer& enqueuer) const override {
    cl_mem stacks = stack_words() == 0 ? nullptr : enqueuer.scratch(stack_words());
    tree_.each_chunk(enqueuer, [&](const Chunk& chunk) {
      const dim_t items = tiling_ ? chunk.rows / tiling_->results() * tiling_->group_size()
                                  : chunk.rows / results_per_item(problem_);
      enqueuer.launch(
          products_, items * chunk.leaves, {chunk.totals, stacks},
          {chunk.first_row, chunk.rows, chunk.first_leaf, chunk.leaves, leaf_length_, elements_});
      tree_.finish(enqueuer, chunk);
    });
  }

 private:
  dim_t stack_words() const {
    return ceil_div(tree_.most_summaries() * stack_bytes(problem_, tiling_, leaf_length_),
                    word_bytes);
  }

  void write_finish(SourceWriter& source) const {
    const auto finish = [&] {
      const Names total = tree_.write_total(source);
      source.block("if (is_last)", [&] { write_result(source, problem_.kernel, total); });
    };
    if (tiling_) return write_at_result(source, *tiling_, "first_row + row", finish);
    source.locate_kept("first_row + row");
    finish();
  }

  Problem problem_;
  dim_t elements_;
  std::optional<Tiling> tiling_;
  dim_t leaf_length_;
  Tree tree_;
  EntryPoint products_;
};

}  // namespace
}  // namespace contract

std::unique_ptr<Schedule> contract_schedule(const Problem& problem) {
  return std::make_unique<contract::Contract>(problem);
}

}  // namespace ingot::opencl
