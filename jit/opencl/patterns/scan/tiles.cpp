// A work-group for each leaf, which it takes a tile at a time. Its work-items read the tile into
// local memory together. One for each segment folds that for its total, and again from its carry,
// leaving the results in place of the feeds. Then they all write those.
//
// Within the tile, `nodes` is a Fenwick tree of segments. Across tiles, `earlier` is a binary
// counter.
#include "jit/opencl/patterns/scan/form.hpp"
#include "jit/opencl/patterns/scan/mover.hpp"

namespace ingot::opencl::scan {
namespace {

using jit::segment_length;

constexpr dim_t longest_folded_batch = 16;
// The nodes that a work-item merges between two barriers.
constexpr dim_t longest_run = 8;
// The word `shape` has the rows of a band, and above them the logarithm of a tile's length.
constexpr int shape_shift = 32;

int bits_of(dim_t power_of_two) { return std::countr_zero(as_size(power_of_two)); }

class TileWriter {
 public:
  TileWriter(SourceWriter& source, const Problem& problem, const Tiling& tiling, const Tree& tree)
      : source_(source),
        problem_(problem),
        reducer_(problem.kernel.reducer),
        tiling_(tiling),
        tree_(tree),
        is_short_(problem.geometry.output_end <= segment_length),
        walks_(tiling.tiles_per_leaf > 1),
        batch_(problem, longest_folded_batch),
        mover_(source, problem, tiling),
        nodes_(source.arrays("__local __attribute__((aligned(16)))", "nodes",
                             is_short_ ? Types{} : tree.types(), tiling.slots)),
        earlier_(source.arrays("__local", "earlier", walks_ ? tree.types() : Types{},
                               tiling.slots * stack_per_slot)) {}

  void write_totals() const {
    write_leaf("0");
    each_tile([&] {
      write_nodes();
      write_push([&](const Names& total) {
        tree_.store(source_, "totals", "row * leaves + leaf", total);
      });
    });
  }

  void write_results(const std::function<Names()>& carry) const {
    write_leaf("begin");
    const Names before = write_start();
    source_.block("if (own < present)", [&] { source_.assign(before, carry()); });
    each_tile([&] {
      if (!is_short_) write_nodes();
      source_.block("if (folds)", [&] {
        const Names state = source_.variables("state", tree_.types(), before);
        if (walks_) tree_.write_earlier(source_, state, "int", "tile", stacked());
        if (!is_short_)
          tree_.write_earlier(source_, state, "int", "segment", at(nodes_, "lid - rest - 1"));
        write_fold(state, true);
      });
      if (walks_) write_push([](const Names&) {});
      source_.barrier();
      mover_.write_stores();
    });
  }

 private:
  // Small problems share one source for all sides.
  void write_sides() const {
    const bool is_fixed = is_worth_batching(problem_);
    source_.line("const int along_bits = {}, along = 1 << along_bits;",
                 is_fixed ? std::to_string(bits_of(tiling_.along))
                          : fmt::format("shape >> {}", shape_shift));
    source_.line("const int across_bits = {} - along_bits, across = 1 << across_bits;",
                 bits_of(tiling_.size()));
    source_.line("const uint band_rows = {};",
                 is_fixed && tiling_.rows_per_band == tiling_.across() ? "across" : "shape");
  }

  // The work-group's leaf has `span` positions, or none if it ends before `wanted`. The work-item's
  // slot starts with `segment` of the band's row number `own`.
  void write_leaf(std::string_view wanted) const {
    write_sides();
    if (tree_.is_trivial()) {
      source_.line("const uint band = group, leaf = 0;");
    } else if (tiling_.is_column_like()) {
      source_.line("const uint bands = (uint)rows / band_rows, leaf = (uint)group / bands;");
      source_.line("const uint band = group - leaf * bands;");
    } else {
      source_.line("const uint band = (uint)group / (uint)leaves, leaf = group - band * leaves;");
    }
    source_.line("const long band_row = first_row + (long)band * band_rows;");
    source_.line("const long leaf_first = (first_leaf + leaf) * leaf_length;");
    source_.line(
        "const int span = leaf_first + leaf_length > {} ? min(end - leaf_first, leaf_length) : 0;",
        wanted);
    source_.line("const int present = span > 0 ? min({} - band_row, (long)band_rows) : 0;",
                 AxisSet::leading('k', problem_.geometry.kept.size()).extent());
    source_.line("const int own = (int)lid * {0} >> along_bits, segment = lid & (along - 1) / {0};",
                 segment_length);
    source_.line("const long row = band_row - first_row + own;");
  }

  // Runs `inside` once the tile is in its cells. Even an empty leaf takes a turn, since PoCL
  // miscompiles some loops around barriers that may be skipped.
  void each_tile(const Writer& inside) const {
    source_.line("int tile = 0;");
    if (walks_) source_.line("#pragma unroll 1");
    source_.block(walks_ ? "do" : "", [&] {
      source_.line("const long first = leaf_first + tile * along;");
      source_.line("const int length = min(span - tile * along, along);");
      source_.line("const bool folds = own < present && segment * {} < length;", segment_length);
      mover_.write_loads();
      source_.barrier();
      inside();
    });
    if (walks_) source_.line("while (++tile * along < span);");
  }

  Names write_start() const {
    return source_.variables("state", tree_.types(), source_.call(reducer_.passes[0].start, {}));
  }

  std::string cell() const {
    return fmt::format("(int)lid * {} + done + n", segment_length + tiling_.padding);
  }

  void write_step(const Names& state, const Names& feeds, bool for_results) const {
    source_.line("const int i = (done + n) & (along - 1);");
    if (is_short_) source_.block("if (i == 0)", [&] { source_.assign(state, write_start()); });
    source_.assign(state, source_.call(reducer_.passes[0].update, state + feeds + Names{"i"}));
    if (!for_results) return;
    const std::string elements = fmt::format("first + segment * {} + i + 1", segment_length);
    mover_.put_in(reducer_.finish.result_types(), cell(),
                  source_.call(reducer_.finish, state + Names{elements}));
  }

  // A slot is folded whole, and holds several rows if they are short. What its cells hold past the
  // end of a row reaches no result.
  void write_fold(const Names& state, bool for_results) const {
    const Types types = problem_.kernel.body.result_types();
    source_.line("#pragma unroll 1");
    source_.block(
        fmt::format("for (int done = 0; done < {}; done += {})", segment_length, batch_.length()),
        [&] {
          const Names feeds = at(source_.arrays("__private", "feeds", types, batch_.length()), "n");
          batch_.each(source_, [&] { source_.assign(feeds, mover_.values_in(types, cell())); });
          batch_.each(source_, [&] { write_step(state, feeds, for_results); });
        });
  }

  Names stacked() const { return at(earlier_, "level * across + own"); }

  // Each of the first work-items merges `count` nodes that are `step` apart. Idle slots make
  // nonsense of the nodes that cover them, which nothing reads.
  void write_runs(dim_t count, std::string_view step) const {
    const auto node = [&](dim_t i) {
      return at(nodes_, fmt::format("((int)lid * {} + {}) * {} - 1", count, i + 1, step));
    };
    const std::string has_run =
        fmt::format("if (({1} * {3} < along) & ((int)lid * {0} * {1} < {2}))", count, step,
                    tiling_.slots, segment_length);
    source_.barrier();
    source_.block(has_run, [&] {
      std::vector<Names> run(as_size(count));
      for (dim_t i = 0; i < count; ++i)
        run[as_size(i)] = source_.variables("node", tree_.types(), node(i));
      merge_run(source_, reducer_, run);
      for (dim_t i = 1; i < count; i += 2) source_.assign(node(i), run[as_size(i)]);
    });
  }

  void write_nodes() const {
    source_.block("if (folds)", [&] {
      const Names state = write_start();
      write_fold(state, false);
      source_.assign(at(nodes_, "lid"), state);
    });
    if (is_worth_batching(problem_)) {
      const dim_t segments = tiling_.along / segment_length;
      for (dim_t step = 1; step < segments; step *= longest_run)
        write_runs(std::min(longest_run, segments / step), std::to_string(step));
    } else {
      source_.line("#pragma unroll 1");
      source_.block(fmt::format("for (int step = 1; step < {}; step *= 2)", tiling_.slots),
                    [&] { write_runs(2, "step"); });
    }
    source_.barrier();
  }

  // A row's last work-item adds the tile to the counter, at a level that the tile's carries do not
  // read. After the leaf's last tile, it gives `finish` the total instead.
  void write_push(const std::function<void(const Names&)>& finish) const {
    source_.block(fmt::format("if (folds && (segment + 1) * {} >= length)", segment_length), [&] {
      const Names total = source_.variables("total", tree_.types(), at(nodes_, "lid"));
      if (!walks_) return finish(total);
      source_.line("int level = 0;");
      source_.block("for (; tile >> level & 1; ++level)", [&] {
        source_.assign(total, source_.call(reducer_.merge, stacked() + total));
      });
      source_.block("if ((tile + 1) * along < span)", [&] { source_.assign(stacked(), total); });
      source_.block("else", [&] { finish(total); });
    });
  }

  SourceWriter& source_;
  const Problem& problem_;
  const jit::Reducer& reducer_;
  const Tiling& tiling_;
  const Tree& tree_;
  bool is_short_;
  bool walks_;
  Batch batch_;
  Mover mover_;
  Names nodes_;
  Names earlier_;
};

class Tiles final : public Form {
 public:
  Tiles(const Problem& problem, Tiling tiling) : problem_(problem), tiling_(std::move(tiling)) {}

  Tasks tasks() const override {
    const dim_t end = problem_.geometry.output_end;
    return {.bands = ceil_div(volume(problem_.geometry.kept), tiling_.rows_per_band),
            .rows_per_band = tiling_.rows_per_band,
            .leaves = ceil_div(end, leaf_length()),
            .elements = tiling_.rows_per_band * std::min(end, leaf_length()),
            .is_column_like = tiling_.is_column_like()};
  }
  dim_t leaf_length() const override { return tiling_.tiles_per_leaf * tiling_.along; }
  dim_t shape() const override {
    return dim_t{bits_of(tiling_.along)} << shape_shift | tiling_.rows_per_band;
  }
  dim_t group_size() const override { return tiling_.group_size; }
  dim_t items_per_task() const override { return tiling_.group_size; }

  void write_totals(SourceWriter& source, const Tree& tree) const override {
    TileWriter(source, problem_, tiling_, tree).write_totals();
  }

  void write_results(SourceWriter& source, const Tree& tree,
                     const std::function<Names()>& carry) const override {
    TileWriter(source, problem_, tiling_, tree).write_results(carry);
  }

 private:
  Problem problem_;
  Tiling tiling_;
};

}  // namespace

std::unique_ptr<Form> tiles_form(const Problem& problem) {
  std::optional<Tiling> tiling = tiling_for(problem);
  return tiling ? std::make_unique<Tiles>(problem, std::move(*tiling)) : nullptr;
}

}  // namespace ingot::opencl::scan
