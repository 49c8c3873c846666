#include "jit/opencl/patterns/contract/tile.hpp"

#include "jit/opencl/patterns/contract/conclusion.hpp"
#include "jit/opencl/patterns/contract/panel.hpp"

namespace ingot::opencl::contract {
namespace {

// Defines the batch's coordinates, and the first row and column of a tile and their counts.
void write_origin(SourceWriter& source, const Tiling& tiling, std::string tile) {
  for (const auto& [name, side] : {std::pair{"column", &tiling.columns}, {"row", &tiling.rows}}) {
    const std::string extent = side->axes.extent();
    source.line("const long {}_tiles = ({} - 1) / {} + 1;", name, extent, side->lines());
    source.line("const long {0}_rest = quotient({1}, {0}_tiles);", name, tile);
    source.line("const long {0}_first = ({1} - {0}_rest * {0}_tiles) * {2};", name, tile,
                side->lines());
    source.line("const int {0}_count = min({1} - {0}_first, {2}l);", name, extent, side->lines());
    tile = fmt::format("{}_rest", name);
  }
  source.locate(tiling.batch, tile);
}

// Runs `inside` at the coordinates of `NAME_line`, if the tile has it.
void write_at_line(SourceWriter& source, const Side& side, std::string_view name,
                   std::string_view line, const Writer& inside) {
  source.line("const int {}_line = {};", name, line);
  source.block(fmt::format("if ({0}_line < {0}_count)", name), [&] {
    source.locate(side.axes, fmt::format("{0}_first + {0}_line", name));
    inside();
  });
}

class TileWriter {
 public:
  TileWriter(SourceWriter& source, const Problem& problem, const Tiling& tiling, const Tree& tree)
      : source_(source),
        problem_(problem),
        tree_(tree),
        tiling_(tiling),
        pass_(problem.kernel.reducer.passes[0]),
        results_(tiling.rows.each * tiling.columns.each),
        rows_(source, tiling, tiling.rows, "row"),
        columns_(source, tiling, tiling.columns, "column"),
        stack_(tiling.is_for_cpu ? private_stack(source, problem, results_, "e") : shared_stack()) {
  }

  // A round multiplies the panels of `stage` while it fetches those of `next`, so the first only
  // fetches. No barrier is under a condition: compilers for CPUs copy the code around those.
  void write() {
    write_prologue();
    source_.block("for (int stage = -1, next = 0; stage < length;)", [&] {
      source_.line("const bool ends_chain = stage >= 0 && (next % {} == 0 || next >= length);",
                   jit::chain_length);
      source_.line("const int after = (next + {0}) % {1} == 0 ? (next | {2}) + 1 : next + {0};",
                   tiling_.depth, jit::chain_length, tiling_.slices * jit::chain_length - 1);
      rows_.write_fetch();
      columns_.write_fetch();
      source_.block("if (stage >= 0)", [&] { write_products(); });
      if (is_sliced()) source_.block("if (ends_chain)", [&] { write_sharing(); });
      barrier();
      rows_.write_fill();
      columns_.write_fill();
      source_.block("if (ends_chain)", [&] { write_chain_end(); });
      barrier();
      source_.line("stage = next, next = after;");
    });
  }

 private:
  bool is_sliced() const { return tiling_.slices > 1; }
  Names chain(std::string_view index) const { return places_of(tiling_, "chain", index); }

  void barrier() const {
    if (!tiling_.is_for_cpu) source_.barrier();
  }

  // Unrolled, so that the arrays it indexes stay in registers.
  void each_result(const Writer& inside) const {
    write_loop(source_, tiling_.is_for_cpu ? "" : "unroll", "e", results_, inside);
  }

  void write_prologue() {
    const std::string_view type = c_type(tiling_.type);
    const dim_t across = tiling_.columns.items;
    if (is_sliced()) source_.line("__local {} chains[{}];", type, tiling_.group_size() * results_);
    source_.line("{} total[{}];", type, results_);
    declare_numbers(source_, tiling_, "__private", "chain", results_);
    source_.line("const uint me = {};", tiling_.is_for_cpu ? "0" : "lid");
    // With pairs of work-items on one column, NVIDIA's local memory serves a warp in half the time.
    const dim_t pair = std::min<dim_t>(tiling_.rows.items, 2);
    source_.line("const int column_item = me / {} % {};", pair, across);
    source_.line("const int row_item = me / {0} % {1} * {2} + me % {2};", pair * across,
                 tiling_.rows.items / pair, pair);
    source_.line("const int slice = me / {};", across * tiling_.rows.items);
    source_.line("const long bands = rows / {};", tiling_.results());
    source_.line("const long leaf = quotient(group, bands), band = group - leaf * bands;");
    write_leaf(source_);
    write_origin(source_, tiling_, fmt::format("first_row / {} + band", tiling_.results()));
    each_result([&] { assign_zero(source_, chain("e") + Names{"total[e]"}); });
    rows_.write_start();
    columns_.write_start();
    barrier();
  }

  // A GPU's registers cannot hold a tile's stacks, so they are in scratch memory: a layer for each
  // level and field, with neighbouring work-items side by side. The fields are equally wide.
  Names shared_stack() const {
    const Types& types = tree_.types();
    const dim_t owners = tiling_.group_size() / tiling_.slices;
    Names places;
    for (std::size_t i = 0; i < types.size(); ++i) {
      places.push_back(
          fmt::format("((__global {}*)stacks + (level * {} + {}) * rows * leaves + group * {} + r "
                      "* {} + me)[c * {}]",
                      c_type(types[i]), types.size(), i, tiling_.results(),
                      tiling_.columns.each * owners, owners));
    }
    return places;
  }

  void write_products() const {
    const dim_t rows = tiling_.rows.each, columns = tiling_.columns.each;
    const auto read = [&] {
      Names factors{rows_.write_values("r"), columns_.write_values("c")};
      if (tiling_.is_swapped) std::swap(factors[0], factors[1]);
      return factors;
    };
    const auto term = [&](const Names& factors) {
      const Names state = chain(fmt::format("r * {} + c", columns));
      const Names arguments = Names{value_at(tiling_, state)} + factors + Names{"0"};
      assign_number(source_, state, source_.call(pass_.update, arguments)[0]);
    };
    if (tiling_.is_for_cpu) {
      return write_loop(source_, "unroll 1", "r", rows, [&] {
        write_loop(source_, "clang loop vectorize(enable)", "c", columns, [&] {
          write_loop(source_, "unroll", "d", tiling_.depth, [&] { term(read()); });
        });
      });
    }
    write_loop(source_, "unroll 8", "d", tiling_.depth, [&] {
      const Names factors = read();
      write_loop(source_, "unroll", "r", rows,
                 [&] { write_loop(source_, "unroll", "c", columns, [&] { term(factors); }); });
    });
  }

  void write_sharing() const {
    each_result([&] { source_.line("chains[e * {} + me] = chain[e];", tiling_.group_size()); });
  }

  void write_addition(const std::string& sum) const {
    source_.assign({"total[e]"}, source_.call(pass_.merge, {"total[e]", sum}));
  }

  void write_chain_end() const {
    if (is_sliced()) {
      source_.block("if (slice == 0)", [&] {
        write_loop(source_, "unroll 1", "s", tiling_.slices, [&] {
          each_result([&] {
            write_addition(fmt::format("chains[e * {} + s * {} + me]", tiling_.group_size(),
                                       tiling_.group_size() / tiling_.slices));
          });
        });
        write_block_end();
      });
    } else {
      each_result([&] { write_addition(value_at(tiling_, chain("e"))); });
      source_.block(fmt::format("if (next % {} == 0 || next >= length)", jit::block_length),
                    [&] { write_block_end(); });
    }
    each_result([&] { assign_zero(source_, chain("e")); });
  }

  void write_block_end() const {
    source_.line("const int block = stage & -{};", jit::block_length);
    write_loop(source_, "unroll 1", "r", tiling_.rows.each,
               [&] { tiling_.is_for_cpu ? write_row_in_memory() : write_row_in_registers(); });
  }

  void write_row_in_memory() const {
    write_at_line(source_, tiling_.rows, "row", rows_.line("r"), [&] {
      write_loop(source_, "unroll 1", "column", tiling_.columns.each, [&] {
        write_at_line(source_, tiling_.columns, "column", columns_.line("column"), [&] {
          source_.line("const int e = r * {} + column;", tiling_.columns.each);
          const Names summaries = write_summaries(source_, problem_, "total[e]", 1, stack_);
          source_.line("total[e] = 0;");
          source_.block("if (ends_leaf)", [&] { conclude(summaries); });
        });
      });
    });
  }

  // A loop cannot index registers. So it takes the first, and the others move up.
  void write_row_in_registers() const {
    const dim_t width = tiling_.columns.each;
    const Names summaries = write_summaries(source_, problem_, "total[c]", width, stack_);
    move_up({"total"}, results_, width);
    const auto each_column = [&] {
      write_loop(source_, is_light(problem_.kernel.reducer.finish) ? "unroll" : "unroll 1", "c",
                 width, [&] {
                   write_at_line(source_, tiling_.columns, "column", columns_.line("c"),
                                 [&] { conclude(summaries); });
                   move_up(summaries, width, 1);
                 });
    };
    source_.block("if (ends_leaf)", [&] {
      write_at_line(source_, tiling_.rows, "row", rows_.line("r"), each_column);
    });
  }

  // Zeros follow.
  void move_up(const Names& arrays, dim_t length, dim_t distance) const {
    write_loop(source_, "unroll", "e", length, [&] {
      for (const std::string& array : arrays)
        source_.line("{0}[e] = e + {1} < {2} ? {0}[(e + {1}) % {2}] : 0;", array, distance, length);
    });
  }

  void conclude(const Names& summaries) const {
    source_.line("const long row = band * {} + row_line * {} + column_line;", tiling_.results(),
                 tiling_.columns.lines());
    write_conclusion(source_, problem_, tree_, at(summaries, "0"));
  }

  SourceWriter& source_;
  const Problem& problem_;
  const Tree& tree_;
  const Tiling& tiling_;
  const jit::Pass& pass_;
  dim_t results_;
  Panel rows_;
  Panel columns_;
  Names stack_;
};

}  // namespace

void write_tile(SourceWriter& source, const Problem& problem, const Tiling& tiling,
                const Tree& tree) {
  TileWriter(source, problem, tiling, tree).write();
}

void write_at_result(SourceWriter& source, const Tiling& tiling, std::string_view row,
                     const Writer& inside) {
  const dim_t width = tiling.columns.lines();
  source.line("const long tile = ({0}) / {1}, within = ({0}) % {1};", row, tiling.results());
  write_origin(source, tiling, "tile");
  write_at_line(source, tiling.rows, "row", fmt::format("within / {}", width), [&] {
    write_at_line(source, tiling.columns, "column", fmt::format("within % {}", width), inside);
  });
}

}  // namespace ingot::opencl::contract
