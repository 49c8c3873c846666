#include "jit/opencl/patterns/contract/conclusion.hpp"

#include "jit/kernel/contraction.hpp"
#include "jit/opencl/patterns/contract/panel.hpp"

namespace ingot::opencl::contract {

bool is_one_block(const Problem& problem) {
  return volume(problem.geometry.inner) <= jit::block_length;
}

void write_leaf(SourceWriter& source) {
  source.line("const long begin = (first_leaf + leaf) * leaf_length;");
  source.line("const int length = min(elements - begin, leaf_length);");
}

void write_result(SourceWriter& source, const jit::Kernel& kernel, const Names& summary) {
  const Names extra = source.inputs(jit::first_epilogue_input(kernel));
  source.write_outputs(source.call(kernel.reducer.finish, summary + Names{"elements"} + extra));
}

// The stack is a binary counter of blocks, as the tree's own is of chunks.
Names write_summaries(SourceWriter& source, const Problem& problem, const std::string& total,
                      dim_t width, const Names& stack) {
  const jit::Reducer& reducer = problem.kernel.reducer;
  Names summaries = source.arrays("__private", "summaries", reducer.merge.result_types(), width);
  Names summary = at(summaries, "c");
  const auto assign_each = [&](const Names& places, const std::function<Names()>& values) {
    write_loop(source, "unroll", "c", width, [&] { source.assign(places, values()); });
  };
  assign_each(summary, [&] { return source.call(reducer.passes[0].conclude, {total, "0", "0"}); });
  if (is_one_block(problem)) {
    source.line("const bool ends_leaf = true;");
    return summaries;
  }
  source.line("const bool ends_leaf = block + {} >= length;", jit::block_length);
  // Unrolled, a lone result's stack stays in a GPU's registers.
  const bool unrolls = width == 1 && !problem.limits.cpu_tuning;
  write_loop(source, unrolls ? "unroll" : "unroll 1", "level", stack_levels, [&] {
    source.line("const int bits = block / {} >> level;", jit::block_length);
    source.block("if (bits & 1)", [&] {
      assign_each(summary, [&] { return source.call(reducer.merge, stack + summary); });
    });
    source.block("else if (!ends_leaf)", [&] { assign_each(stack, [&] { return summary; }); });
    source.line("if (ends_leaf ? bits < 2 : !(bits & 1)) break;");
  });
  return summaries;
}

void write_conclusion(SourceWriter& source, const Problem& problem, const Tree& tree,
                      const Names& summary) {
  if (is_one_block(problem)) return write_result(source, problem.kernel, summary);
  source.block("if (elements > leaf_length)",
               [&] { tree.store(source, "totals", "row * leaves + leaf", summary); });
  source.block("else", [&] { write_result(source, problem.kernel, summary); });
}

Names private_stack(SourceWriter& source, const Problem& problem, dim_t results,
                    std::string_view number) {
  if (is_one_block(problem)) return {};
  return at(source.arrays("__private", "stack", problem.kernel.reducer.merge.result_types(),
                          results * stack_levels),
            fmt::format("({}) * {} + level", number, stack_levels));
}

}  // namespace ingot::opencl::contract
