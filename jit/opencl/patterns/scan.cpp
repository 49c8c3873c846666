// Scans, in the order of jit/kernel/reducer.hpp. A work-item folds one segment of one row: first
// for its total, and again from its carry for the results.
#include "jit/opencl/patterns/tree.hpp"

namespace ingot::opencl {
namespace {

using jit::segment_length;

// Along a row, neighbouring work-items are a segment apart. So a group moves its segments through
// local memory in tiles of this many elements, which neighbours read and write together.
constexpr dim_t tile_length = 16;
constexpr dim_t tile_pitch = tile_length + 1;  // odd, so that segments share no memory bank

// The size of a work-group that uses tiles, or 0 if they are no use.
dim_t tiled_group_size(const Problem& problem) {
  if (problem.suits_cpu() || problem.is_column_like() ||
      problem.geometry.output_end <= segment_length)
    return 0;
  const dim_t element_bytes = bytes_of(problem.kernel.body.result_types()) +
                              bytes_of(problem.kernel.reducer.finish.result_types());
  const dim_t size = problem.group_size(element_bytes * tile_pitch);
  return size >= tile_length ? size : 0;
}

class Scan final : public Schedule {
 public:
  explicit Scan(const Problem& problem)
      : problem_(problem),
        reducer_(problem.kernel.reducer),
        pass_(reducer_.passes[0]),
        tree_(problem, problem.geometry.output_end, segment_length),
        continues_(jit::continues(problem.kernel)),
        tiled_(tiled_group_size(problem) != 0),
        totals_{"segment_totals",
                {"totals"},
                {"first_row", "rows", "first_leaf", "leaves", "end"},
                tiled_ ? tiled_group_size(problem) : problem.group_size()},
        results_{"results",
                 {"totals", "stack"},
                 {"first_row", "rows", "first_leaf", "leaves", "end", "begin", "chunk"},
                 totals_.group_size},
        push_{"push",
              {"totals", "stack"},
              {"first_row", "rows", "leaves", "chunk", "is_last"},
              problem.group_size(),
              continues_} {}

  void write(SourceWriter& source) const override {
    source.entry_point(totals_, [&] {
      const Names state = source.variables("state", tree_.types(), source.call(pass_.start, {}));
      write_fold(source, state, false);
      write_task(source, "item", false,
                 [&] { tree_.store(source, "totals", "row * leaves + leaf", state); });
    });
    tree_.write_sweep(source);
    source.entry_point(results_, [&] {
      const Names state = source.variables("state", tree_.types(), source.call(pass_.start, {}));
      write_task(source, "item", true, [&] { write_carry(source, state); });
      write_fold(source, state, true);
    });
    source.entry_point(push_, [&] {
      source.block("if (item < rows)", [&] {
        source.line("const long row = item;");
        const Names total = tree_.write_total(source);
        if (!continues_) return;
        source.block("if (is_last)", [&] {
          source.locate_kept("first_row + row");
          source.locate_inner("0");
          source.write_outputs(total, reducer_.finish.results.size());
        });
      });
    });
  }

  dim_t scratch_words() const override { return tree_.scratch_words(); }

  void enqueue(Enqueuer& enqueuer) const override {
    const dim_t begin = problem_.geometry.output_begin;
    const dim_t end = problem_.geometry.output_end;
    tree_.each_chunk(enqueuer, [&](const Chunk& chunk) {
      const dim_t tasks = chunk.rows * chunk.leaves;
      if (!tree_.is_trivial()) {
        enqueuer.launch(totals_, tasks, {chunk.totals},
                        {chunk.first_row, chunk.rows, chunk.first_leaf, chunk.leaves, end});
        tree_.sweep(enqueuer, chunk);
      }
      if (chunk.first_leaf + chunk.leaves > begin / segment_length) {
        enqueuer.launch(results_, tasks, {chunk.totals, chunk.stack},
                        {chunk.first_row, chunk.rows, chunk.first_leaf, chunk.leaves, end, begin,
                         chunk.number});
      }
      if (!chunk.is_last || continues_) {
        enqueuer.launch(push_, chunk.rows, {chunk.totals, chunk.stack},
                        {chunk.first_row, chunk.rows, chunk.leaves, chunk.number, chunk.is_last});
      }
    });
  }

 private:
  // Runs `inside` if the task exists, with its segment's `first` position and `length`.
  void write_task(SourceWriter& source, std::string_view task, bool for_results,
                  const Writer& inside) const {
    source.block(fmt::format("if ({} < rows * leaves)", task), [&] {
      tree_.write_task(source, task);
      source.line("const long first = (first_leaf + leaf) * {};", segment_length);
      source.line("const int length = min(end - first, {}l);", segment_length);
      source.locate_kept("first_row + row");
      source.block(for_results ? "if (first + length > begin)" : "", inside);
    });
  }

  // Merges in the subtrees before the segment, largest first.
  void write_carry(SourceWriter& source, const Names& state) const {
    if (continues_) {
      source.locate_inner("0");
      source.assign(state, source.inputs(problem_.kernel.inputs.size() - state.size()));
    }
    const auto append = [&](std::string_view number, const Names& subtree) {
      source.block(fmt::format("for (long rest = {}; rest != 0;)", number), [&] {
        source.line("const long level = 63 - clz(rest);");
        source.line("rest -= 1l << level;");
        source.assign(state, source.call(reducer_.merge, state + subtree));
      });
    };
    append("chunk", tree_.load("stack", "level * rows + row"));
    append("leaf", tree_.load("totals", "row * leaves + leaf - rest - 1"));
  }

  void write_update(SourceWriter& source, const Names& state, const Names& feeds) const {
    source.assign(state, source.call(pass_.update, state + feeds + Names{"i"}));
  }

  Names result_of(SourceWriter& source, const Names& state) const {
    return source.call(reducer_.finish, state + Names{"first + i + 1"});
  }

  void write_fold(SourceWriter& source, const Names& state, bool for_results) const {
    if (tiled_) {
      write_tiled_fold(source, state, for_results);
      return;
    }
    write_task(source, "item", for_results, [&] {
      source.block("for (int i = 0; i < length; ++i)", [&] {
        source.locate_inner("first + i");
        write_update(source, state, source.feeds());
        if (!for_results) return;
        source.block("if (first + i >= begin)",
                     [&] { source.write_outputs(result_of(source, state)); });
      });
    });
  }

  // Runs `inside` for this work-item's share of the tiles, with each element's `cell` in them.
  void write_share(SourceWriter& source, bool for_results, const Writer& inside) const {
    const dim_t size = totals_.group_size;
    source.block(fmt::format("for (int n = lid; n < {}; n += {})", size * tile_length, size), [&] {
      source.line("const int slot = n / {0}, i = tile + n % {0}, cell = slot * {1} + n % {0};",
                  tile_length, tile_pitch);
      write_task(source, fmt::format("group * {} + slot", size), for_results, [&] {
        source.locate_inner("first + i");
        source.block("if (i < length)", inside);
      });
    });
  }

  void write_tiled_fold(SourceWriter& source, const Names& state, bool for_results) const {
    const dim_t cells = totals_.group_size * tile_pitch;
    const Names feeds =
        source.arrays("__local", "feeds", problem_.kernel.body.result_types(), cells);
    const Names results = source.arrays(
        "__local", "outcomes", for_results ? reducer_.finish.result_types() : Types{}, cells);
    const std::string each_tile =
        fmt::format("for (int tile = 0; tile < {}; tile += {})", segment_length, tile_length);
    source.block(each_tile, [&] {
      write_share(source, for_results, [&] { source.assign(at(feeds, "cell"), source.feeds()); });
      source.barrier();
      write_task(source, "item", for_results, [&] {
        source.block(
            fmt::format("for (int i = tile; i < min(length, tile + {}); ++i)", tile_length), [&] {
              source.line("const int cell = lid * {} + i - tile;", tile_pitch);
              write_update(source, state, at(feeds, "cell"));
              if (for_results) source.assign(at(results, "cell"), result_of(source, state));
            });
      });
      source.barrier();
      if (!for_results) return;
      write_share(source, true, [&] {
        source.block("if (first + i >= begin)", [&] { source.write_outputs(at(results, "cell")); });
      });
    });
  }

  Problem problem_;
  const jit::Reducer& reducer_;
  const jit::Pass& pass_;
  Tree tree_;
  bool continues_;
  bool tiled_;
  EntryPoint totals_;
  EntryPoint results_;
  EntryPoint push_;
};

}  // namespace

std::unique_ptr<Schedule> scan_schedule(const Problem& problem) {
  return std::make_unique<Scan>(problem);
}

}  // namespace ingot::opencl
