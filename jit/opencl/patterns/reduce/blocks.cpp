#include "jit/opencl/patterns/reduce/blocks.hpp"

namespace ingot::opencl::reductions {

using jit::block_length;

Blocks::Blocks(const Problem& problem, dim_t group_size, dim_t items_per_task)
    : problem_(problem),
      elements_(volume(problem.geometry.inner)),
      items_per_task_(items_per_task),
      tree_(problem, elements_, block_length),
      entry_{"blocks",
             {"totals"},
             {"first_row", "rows", "first_leaf", "leaves", "elements"},
             group_size} {}

void Blocks::write(SourceWriter& source) const {
  source.entry_point(entry_, [&] { write_tasks(source); });
  tree_.write_finish(source, [&] {
    const Names total = tree_.write_total(source);
    source.block("if (is_last)", [&] {
      source.locate_kept("first_row + row");
      write_result(source, total);
    });
  });
}

void Blocks::enqueue(Enqueuer& enqueuer) const {
  tree_.each_chunk(enqueuer, [&](const Chunk& chunk) {
    enqueuer.launch(entry_, chunk.rows * chunk.leaves * items_per_task_, {chunk.totals},
                    {chunk.first_row, chunk.rows, chunk.first_leaf, chunk.leaves, elements_});
    tree_.finish(enqueuer, chunk);
  });
}

void Blocks::write_task(SourceWriter& source, std::string_view task, const Writer& inside) const {
  source.block(fmt::format("if ({} < rows * leaves)", task), [&] {
    tree_.write_task(source, task);
    source.line("const long first = (first_leaf + leaf) * {};", block_length);
    source.line("const int length = min(elements - first, {}l);", block_length);
    source.locate_kept("first_row + row");
    inside();
  });
}

void Blocks::write_update(SourceWriter& source, const jit::Pass& pass, const Names& state,
                          const Names& context, const std::string& position) const {
  source.locate_inner("first + " + position);
  const Names feeds = source.feeds(writes_stores(pass));
  source.assign(state, source.call(pass.update, state + context + feeds + Names{position}));
}

void Blocks::write_result(SourceWriter& source, const Names& summary) const {
  source.write_outputs(source.call(problem_.kernel.reducer.finish, summary + Names{"elements"}));
}

void Blocks::write_summary(SourceWriter& source, const Names& summary) const {
  source.block(fmt::format("if (elements <= {})", block_length),
               [&] { write_result(source, summary); });
  source.block("else", [&] { tree_.store(source, "totals", "row * leaves + leaf", summary); });
}

}  // namespace ingot::opencl::reductions
