#include "jit/opencl/patterns/contract/untiled.hpp"

#include "jit/opencl/patterns/contract/conclusion.hpp"
#include "jit/opencl/patterns/contract/panel.hpp"

namespace ingot::opencl::contract {
namespace {

constexpr dim_t most_results_per_item = 4;

class ItemWriter {
 public:
  ItemWriter(SourceWriter& source, const Problem& problem, const Tree& tree)
      : source_(source),
        problem_(problem),
        tree_(tree),
        pass_(problem.kernel.reducer.passes[0]),
        results_(results_per_item(problem)),
        stack_(private_stack(source, problem, 1, "0")) {}

  void write() const {
    write_position();
    write_first_step();
    each_span("block", "0", longest_leaf, jit::block_length, [&] {
      const Names total = zeros("total");
      each_span("chain", "block", jit::block_length, jit::chain_length, [&] {
        const Names sum = write_chain();
        each_result([&] { source_.assign(total, source_.call(pass_.merge, total + sum)); });
      });
      each_result([&] {
        const Names summaries = write_summaries(source_, problem_, total[0], 1, stack_);
        source_.block("if (ends_leaf)",
                      [&] { write_conclusion(source_, problem_, tree_, at(summaries, "0")); });
      });
    });
  }

 private:
  void write_position() const {
    if (is_one_block(problem_)) {
      source_.line("const long leaf = 0, row = item;");
    } else {
      source_.line("const long leaf = {};", source_.divide("row", "item", "rows"));
    }
    write_leaf(source_);
    if (results_ == 1) return source_.locate_kept("first_row + row");
    const std::size_t last = problem_.geometry.kept.size() - 1;
    const std::string bands = source_.divide(
        "column", fmt::format("first_row / {} + row", results_), Signature::extent('k', last));
    source_.locate_kept(fmt::format("{} * {}", bands, results_), "column");
    source_.line("const long top = k{};", last - 1);
  }

  // Runs `inside` at the coordinates of each result `r`.
  void each_result(const Writer& inside) const {
    write_loop(source_, "unroll", "r", results_, [&] {
      if (results_ > 1)
        source_.line("const long k{} = top + r;", problem_.geometry.kept.size() - 2);
      inside();
    });
  }

  Names zeros(std::string_view stem) const {
    Names sums = at(source_.arrays("__private", stem, pass_.start.result_types(), results_), "r");
    each_result([&] { source_.assign(sums, {"0"}); });
    return sums;
  }

  // Visits the start of each part of a span. Several results have one chain, and so only its loop.
  void each_span(std::string_view name, std::string_view outer, dim_t span, dim_t part,
                 const Writer& inside) const {
    if (part > 1 && results_ > 1) return write_loop(source_, "", name, 1, inside);
    source_.block(fmt::format("for (int {0} = {1}; {0} < min({1} + {2}, length); {0} += {3})", name,
                              outer, span, part),
                  inside);
  }

  Names write_chain() const {
    const Names sum = zeros("sum");
    if (problem_.unrolls_loads()) source_.line("#pragma unroll {}", results_ > 1 ? 4 : 8);
    each_span("step", "chain", jit::chain_length, 1, [&] {
      each_result([&] {
        source_.assign(sum, source_.call(pass_.update, sum + source_.feeds() + Names{"0"}));
      });
      write_next_step(problem_.geometry.inner.size() - 1);
    });
    return sum;
  }

  // The inner coordinates are variables, which count on without dividing.
  void write_first_step() const {
    std::string rest = is_one_block(problem_) ? "0" : "begin";
    for (std::size_t axis = problem_.geometry.inner.size() - 1; axis > 0; --axis) {
      rest = source_.divide(fmt::format("first_i{}", axis), rest, Signature::extent('i', axis));
      source_.line("long i{0} = first_i{0};", axis);
    }
    source_.line("long i0 = {};", rest);
  }

  void write_next_step(std::size_t axis) const {
    if (axis == 0) return source_.line("++i0;");
    source_.block(fmt::format("if (++i{} == {})", axis, Signature::extent('i', axis)), [&] {
      source_.line("i{} = 0;", axis);
      write_next_step(axis - 1);
    });
  }

  SourceWriter& source_;
  const Problem& problem_;
  const Tree& tree_;
  const jit::Pass& pass_;
  dim_t results_;
  Names stack_;
};

}  // namespace

dim_t results_per_item(const Problem& problem) {
  const jit::Axes& kept = problem.geometry.kept;
  if (kept.size() < 2 || volume(problem.geometry.inner) > jit::chain_length ||
      !problem.unrolls_loads() || !is_light(problem.kernel.reducer.finish)) {
    return 1;
  }
  dim_t results = std::clamp<dim_t>(volume(kept) / (problem.hardware.compute_units * busy_items), 1,
                                    most_results_per_item);
  while (kept[kept.size() - 2].extent % results != 0) --results;
  return results;
}

void write_untiled(SourceWriter& source, const Problem& problem, const Tree& tree) {
  source.touch_constants();
  source.block(fmt::format("if (item * {} < rows * leaves)", results_per_item(problem)),
               [&] { ItemWriter(source, problem, tree).write(); });
}

}  // namespace ingot::opencl::contract
