#include "jit/opencl/patterns/tree.hpp"

#include "ingot/error.hpp"

namespace ingot::opencl {
namespace {

// How many columns a launch keeps together, so that it reads long contiguous ranges of memory.
constexpr dim_t least_columns = 1024;
// A sweeping work-item's summaries should stay in its registers.
constexpr dim_t most_run_bytes = 128;

dim_t run_for(const Problem& problem, dim_t leaves, dim_t summary_bytes) {
  if (problem.limits.cpu_tuning || leaves <= problem.group_size(summary_bytes)) return 1;
  return floor_power_of_two(std::max<dim_t>(most_run_bytes / summary_bytes, 1));
}

}  // namespace

void merge_run(SourceWriter& source, const jit::Reducer& reducer, std::vector<Names>& run) {
  for (std::size_t span = 1; span < run.size(); span *= 2) {
    for (std::size_t last = 2 * span - 1; last < run.size(); last += 2 * span)
      run[last] = source.call(reducer.merge, run[last - span] + run[last]);
  }
}

Tree::Tree(const Problem& problem, dim_t elements, dim_t leaf_length)
    : Tree(problem, {.bands = volume(problem.geometry.kept),
                     .rows_per_band = 1,
                     .leaves = ceil_div(elements, leaf_length),
                     .elements = std::min(elements, leaf_length),
                     .is_column_like = problem.is_column_like()}) {}

Tree::Tree(const Problem& problem, const Tasks& tasks)
    : problem_(problem),
      types_(problem.kernel.reducer.merge.result_types()),
      rows_(tasks.bands * tasks.rows_per_band),
      leaves_(tasks.leaves),
      run_(run_for(problem, leaves_, bytes_of(types_))),
      sweep_{.name = "sweep",
             .scratch = {"totals"},
             .words = {"rows", "leaves", "height", "runs"},
             .group_size = problem.group_size(bytes_of(types_)),
             .has_operands = false,
             .divisors = {"runs"}},
      finish_{.name = "finish",
              .scratch = {"totals", "stack"},
              .words = {"first_row", "rows", "leaves", "height", "runs", "chunk", "is_last",
                        "elements"},
              .group_size = sweep_.group_size,
              .divisors = {"runs"}} {
  if (sweep_.group_size < 2) {
    throw ResourceError(problem.hardware.label + ": its work-groups are too small for a reduction");
  }
  dim_t most = problem.units_per_launch(
      tasks.elements,
      tasks.own_bytes + (is_trivial() ? 0 : tasks.rows_per_band * std::ssize(types_) * word_bytes));
  if (most > tasks.wave) most -= most % tasks.wave;
  const dim_t least_bands = tasks.is_column_like ? std::min(most, least_columns) : 1;
  const dim_t bands = std::min(tasks.bands, std::max(most / leaves_, least_bands));
  chunk_rows_ = bands * tasks.rows_per_band;
  const dim_t room = most / bands;
  chunk_leaves_ = leaves_ <= room ? leaves_ : floor_power_of_two(room);
}

void Tree::write_task(SourceWriter& source, std::string_view task) const {
  if (problem_.is_column_like()) {
    source.line("const long leaf = quotient({0}, rows), row = {0} - leaf * rows;", task);
  } else {
    source.line("const long row = quotient({0}, leaves), leaf = {0} - row * leaves;", task);
  }
}

Names Tree::load(std::string_view buffer, std::string_view index) const {
  Names fields;
  for (std::size_t i = 0; i < types_.size(); ++i) {
    fields.push_back(
        from_bits(types_[i], fmt::format("{}[({}) * {} + {}]", buffer, index, types_.size(), i)));
  }
  return fields;
}

void Tree::store(SourceWriter& source, std::string_view buffer, std::string_view index,
                 const Names& summary) const {
  for (std::size_t i = 0; i < types_.size(); ++i) {
    source.line("{}[({}) * {} + {}] = {};", buffer, index, types_.size(), i,
                to_bits(types_[i], summary[i]));
  }
}

// A row's *entries* are its whole subtrees of 2^height leaves, and a work-item takes a *run* of
// them. The row has `runs` work-items: a power of two or a multiple of the group's size, so that no
// subtree built here straddles two groups.
void Tree::write_sweep(SourceWriter& source) const {
  const Names nodes = source.arrays("__local", "nodes", types_, sweep_.group_size);
  source.block("", [&] {
    source.line("const long row = {};", source.divide("run", "item", "runs"));
    source.line("const int entries = row < rows ? (leaves >> height) - run * {} : 0;", run_);
    source.line("const bool is_whole = entries >= {};", run_);
    source.block("if (entries > 0)", [&] { source.assign(at(nodes, "lid"), write_run(source)); });
    source.line("#pragma unroll 1");
    source.block(fmt::format("for (int span = 1; span < {}; span *= 2)", sweep_.group_size), [&] {
      source.barrier();
      source.block("if (is_whole && ((run + 1) & (2 * span - 1)) == 0)", [&] {
        source.assign(at(nodes, "lid"), source.call(problem_.kernel.reducer.merge,
                                                    at(nodes, "lid - span") + at(nodes, "lid")));
      });
    });
    source.block("if (is_whole)", [&] {
      store(source, "totals", place_in_run(std::to_string(run_)), at(nodes, "lid"));
    });
  });
}

std::string Tree::place_in_run(std::string_view count) const {
  return fmt::format("row * leaves + ((run * {} + {}) << height) - 1", run_, count);
}

// A run that is cut short repeats its last entry, so that no load waits for a branch.
Names Tree::write_run(SourceWriter& source) const {
  std::vector<Names> own;
  for (dim_t count = 1; count <= run_; ++count) {
    const std::string place = place_in_run(fmt::format("min(entries, {})", count));
    own.push_back(source.variables("entry", types_, load("totals", place)));
  }
  merge_run(source, problem_.kernel.reducer, own);
  for (std::size_t count = 2; count < own.size(); count += 2) {
    source.block(fmt::format("if (entries >= {})", count), [&] {
      store(source, "totals", place_in_run(std::to_string(count)), own[count - 1]);
    });
  }
  return own.back();
}

void Tree::write_carry(SourceWriter& source, const Names& state) const {
  write_earlier(source, state, "long", "chunk", load("stack", "level * rows + row"));
  write_earlier(source, state, "int", "leaf", load("totals", "row * leaves + leaf - rest - 1"));
}

void Tree::write_earlier(SourceWriter& source, const Names& state, std::string_view type,
                         std::string_view number, const Names& subtree) const {
  source.block(fmt::format("for ({} rest = {}; rest != 0;)", type, number), [&] {
    source.line("const int level = 8 * sizeof rest - 1 - clz(rest);");
    source.line("rest -= ({})1 << level;", type);
    source.assign(state, source.call(problem_.kernel.reducer.merge, state + subtree));
  });
}

Names Tree::write_total(SourceWriter& source) const {
  Names total = source.variables("total", types_, load("totals", "row * leaves + leaves - 1"));
  const auto prepend = [&](const Names& earlier) {
    source.assign(total, source.call(problem_.kernel.reducer.merge, earlier + total));
  };
  source.block("for (long rest = leaves & (leaves - 1); rest != 0; rest &= rest - 1)",
               [&] { prepend(load("totals", "row * leaves + rest - 1")); });
  source.line("int level = 0;");
  source.block("for (; is_last ? chunk >> level : chunk >> level & 1; ++level)", [&] {
    source.block("if (chunk >> level & 1)", [&] { prepend(load("stack", "level * rows + row")); });
  });
  source.block("if (!is_last)", [&] { store(source, "stack", "level * rows + row", total); });
  return total;
}

void Tree::write_finish(SourceWriter& source, const Writer& each_row) const {
  if (chunk_leaves_ > run_ * sweep_.group_size)
    source.entry_point(sweep_, [&] { write_sweep(source); });
  source.entry_point(finish_, [&] {
    write_sweep(source);
    source.line("barrier(CLK_GLOBAL_MEM_FENCE);");
    source.line("const long own_rows = {} >> (63 - clz(runs)), row = group * own_rows + lid;",
                finish_.group_size);
    source.block("if (lid < own_rows && row < rows)", each_row);
  });
}

dim_t Tree::totals_words() const {
  return is_trivial() ? 0 : chunk_rows_ * std::ssize(types_) * chunk_leaves_;
}

dim_t Tree::stack_words() const {
  const auto levels = std::bit_width(as_size(ceil_div(leaves_, chunk_leaves_) - 1));
  return chunk_rows_ * std::ssize(types_) * static_cast<dim_t>(levels);
}

void Tree::each_chunk(Enqueuer& enqueuer, const std::function<void(const Chunk&)>& visit) const {
  // A kernel may be given a null buffer, as long as it leaves it alone.
  cl_mem totals = totals_words() == 0 ? nullptr : enqueuer.scratch(totals_words());
  cl_mem stack = stack_words() == 0 ? nullptr : enqueuer.scratch(stack_words());
  in_parts(rows_, chunk_rows_, [&](dim_t first_row, dim_t rows) {
    in_parts(leaves_, chunk_leaves_, [&](dim_t first_leaf, dim_t leaves) {
      visit({first_row, rows, first_leaf / chunk_leaves_, first_leaf, leaves,
             first_leaf + leaves == leaves_, totals, stack});
    });
  });
}

void Tree::finish(Enqueuer& enqueuer, const Chunk& chunk) const {
  if (is_trivial()) return;
  dim_t height = 0;
  const auto runs = [&] { return ceil_div(chunk.leaves >> height, run_); };
  for (; runs() > sweep_.group_size;
       height += std::countr_zero(as_size(run_ * sweep_.group_size))) {
    const dim_t padded = round_up(runs(), sweep_.group_size);
    enqueuer.launch(sweep_, chunk.rows * padded, {chunk.totals},
                    {chunk.rows, chunk.leaves, height, padded});
  }
  const dim_t padded = ceil_power_of_two(runs());
  enqueuer.launch(finish_, chunk.rows * padded, {chunk.totals, chunk.stack},
                  {chunk.first_row, chunk.rows, chunk.leaves, height, padded, chunk.number,
                   chunk.is_last ? 1 : 0, volume(problem_.geometry.inner)});
}

}  // namespace ingot::opencl
