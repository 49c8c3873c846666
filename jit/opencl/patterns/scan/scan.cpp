// Scans, in the order of jit/kernel/reducer.hpp: the totals of the leaves, their tree, and then the
// results of each leaf from its carry. Rows of one leaf need only the last.
#include "jit/opencl/patterns/scan/form.hpp"

namespace ingot::opencl {
namespace scan {
namespace {

std::unique_ptr<Form> form_for(const Problem& problem) {
  std::unique_ptr<Form> tiles = tiles_form(problem);
  return tiles ? std::move(tiles) : segments_form(problem);
}

class Scan final : public Schedule {
 public:
  explicit Scan(const Problem& problem)
      : problem_(problem),
        continues_(jit::continues(problem.kernel)),
        form_(form_for(problem)),
        tasks_(form_->tasks()),
        tree_(problem, tasks_),
        totals_{"leaf_totals",
                {"totals"},
                {"first_row", "rows", "first_leaf", "leaves", "end", "leaf_length", "shape"},
                form_->group_size()},
        results_{"results",
                 {"totals", "stack"},
                 {"first_row", "rows", "first_leaf", "leaves", "end", "leaf_length", "shape",
                  "begin", "chunk"},
                 form_->group_size()} {}

  void write(SourceWriter& source) const override {
    if (!tree_.is_trivial()) {
      source.entry_point(totals_, [&] { form_->write_totals(source, tree_); });
      tree_.write_finish(source, [&] { write_finish(source); });
    }
    source.entry_point(results_, [&] {
      form_->write_results(source, tree_, [&] { return write_carry(source); });
    });
  }

  dim_t scratch_words() const override { return tree_.scratch_words(); }

  void enqueue(Enqueuer& enqueuer) const override {
    const dim_t begin = problem_.geometry.output_begin;
    const dim_t end = problem_.geometry.output_end;
    const dim_t leaf_length = form_->leaf_length();
    tree_.each_chunk(enqueuer, [&](const Chunk& chunk) {
      const dim_t items =
          chunk.rows / tasks_.rows_per_band * chunk.leaves * form_->items_per_task();
      if (!tree_.is_trivial()) {
        enqueuer.launch(totals_, items, {chunk.totals},
                        {chunk.first_row, chunk.rows, chunk.first_leaf, chunk.leaves, end,
                         leaf_length, form_->shape()});
        tree_.finish(enqueuer, chunk);
      }
      if (std::min((chunk.first_leaf + chunk.leaves) * leaf_length, end) > begin) {
        enqueuer.launch(results_, items, {chunk.totals, chunk.stack},
                        {chunk.first_row, chunk.rows, chunk.first_leaf, chunk.leaves, end,
                         leaf_length, form_->shape(), begin, chunk.number});
      }
    });
  }

 private:
  static void locate_row(SourceWriter& source) {
    source.locate_kept("first_row + row");
    source.locate_inner("0");
  }

  Names write_carry(SourceWriter& source) const {
    const jit::Kernel& kernel = problem_.kernel;
    Names state =
        source.variables("carry", tree_.types(), source.call(kernel.reducer.passes[0].start, {}));
    if (continues_) {
      source.block("", [&] {
        locate_row(source);
        source.assign(state, source.inputs(kernel.inputs.size() - state.size()));
      });
    }
    if (!tree_.is_trivial()) tree_.write_carry(source, state);
    return state;
  }

  // The last band may have rows that do not exist.
  void write_finish(SourceWriter& source) const {
    const std::string rows = AxisSet::leading('k', problem_.geometry.kept.size()).extent();
    source.block(fmt::format("if (first_row + row < {}{})", rows, continues_ ? "" : " && !is_last"),
                 [&] {
                   const Names total = tree_.write_total(source);
                   if (!continues_) return;
                   source.block("if (is_last)", [&] {
                     locate_row(source);
                     source.write_outputs(total, problem_.kernel.reducer.finish.results.size());
                   });
                 });
  }

  Problem problem_;
  bool continues_;
  std::unique_ptr<Form> form_;
  Tasks tasks_;
  Tree tree_;
  EntryPoint totals_;
  EntryPoint results_;
};

}  // namespace
}  // namespace scan

std::unique_ptr<Schedule> scan_schedule(const Problem& problem) {
  return std::make_unique<scan::Scan>(problem);
}

}  // namespace ingot::opencl
