#include "jit/opencl/patterns/tree.hpp"

#include "ingot/error.hpp"

namespace ingot::opencl {
namespace {

// How many columns a launch keeps together, so that it reads long contiguous ranges of memory.
constexpr dim_t least_columns = 1024;

}  // namespace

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
      sweep_{"sweep",
             {"totals"},
             {"rows", "leaves", "spacing", "entries", "padded"},
             problem.group_size(bytes_of(types_)),
             false},
      finish_{"finish",
              {"totals", "stack"},
              {"first_row", "rows", "leaves", "chunk", "is_last", "elements"},
              problem.group_size()} {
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

// Each row has `entries` subtrees of `spacing` leaves, and takes `padded` work-items: a power of
// two or a multiple of the group's size, so that no subtree built here straddles two groups.
void Tree::write_sweep(SourceWriter& source) const {
  source.entry_point(sweep_, [&] {
    const Names nodes = source.arrays("__local", "nodes", types_, sweep_.group_size);
    source.line("const long row = quotient(item, padded), entry = item - row * padded;");
    source.line("const long place = row * leaves + (entry + 1) * spacing - 1;");
    source.line("const bool exists = row < rows && entry < entries;");
    source.block("if (exists)", [&] { source.assign(at(nodes, "lid"), load("totals", "place")); });
    source.block(fmt::format("for (int span = 1; span < {}; span *= 2)", sweep_.group_size), [&] {
      source.barrier();
      source.block("if (exists && ((entry + 1) & (2 * span - 1)) == 0)", [&] {
        source.assign(at(nodes, "lid"), source.call(problem_.kernel.reducer.merge,
                                                    at(nodes, "lid - span") + at(nodes, "lid")));
      });
    });
    source.block("if (exists)", [&] { store(source, "totals", "place", at(nodes, "lid")); });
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
  write_sweep(source);
  source.entry_point(finish_, [&] {
    source.block("if (item < rows)", [&] {
      source.line("const long row = item;");
      each_row();
    });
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

void Tree::sweep(Enqueuer& enqueuer, const Chunk& chunk) const {
  const dim_t width = sweep_.group_size;
  for (dim_t spacing = 1; chunk.leaves / spacing > 1; spacing *= width) {
    const dim_t entries = chunk.leaves / spacing;
    const dim_t padded = entries < width ? ceil_power_of_two(entries) : round_up(entries, width);
    enqueuer.launch(sweep_, chunk.rows * padded, {chunk.totals},
                    {chunk.rows, chunk.leaves, spacing, entries, padded});
  }
}

void Tree::finish(Enqueuer& enqueuer, const Chunk& chunk) const {
  if (is_trivial()) return;
  sweep(enqueuer, chunk);
  enqueuer.launch(finish_, chunk.rows, {chunk.totals, chunk.stack},
                  {chunk.first_row, chunk.rows, chunk.leaves, chunk.number, chunk.is_last ? 1 : 0,
                   volume(problem_.geometry.inner)});
}

}  // namespace ingot::opencl
