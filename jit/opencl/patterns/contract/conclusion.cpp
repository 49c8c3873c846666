#include "jit/opencl/patterns/contract/conclusion.hpp"

#include "jit/kernel/contraction.hpp"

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

Conclusion::Conclusion(SourceWriter& source, const Problem& problem, const Tree& tree,
                       dim_t results)
    : source_(source),
      problem_(problem),
      tree_(tree),
      stack_(source.arrays("__private", "stack", is_one_block(problem) ? Types{} : tree.types(),
                           results * stack_levels)) {}

// The stack is a binary counter of blocks, as the tree's own is of chunks.
void Conclusion::write(const std::string& total, std::string_view number) const {
  const jit::Reducer& reducer = problem_.kernel.reducer;
  const Names summary = source_.variables(
      "summary", tree_.types(), source_.call(reducer.passes[0].conclude, {total, "0", "0"}));
  if (is_one_block(problem_)) return write_result(source_, problem_.kernel, summary);
  const Names top = at(stack_, fmt::format("({}) * {} + level", number, stack_levels));
  source_.line("const bool ends_leaf = block + {} >= length;", jit::block_length);
  source_.line("int level = 0;");
  source_.line("#pragma unroll 1");
  source_.block(fmt::format("for (int bits = block / {}; ends_leaf ? bits : bits & 1; "
                            "bits >>= 1, ++level)",
                            jit::block_length),
                [&] {
                  source_.block("if (bits & 1)", [&] {
                    source_.assign(summary, source_.call(reducer.merge, top + summary));
                  });
                });
  source_.block("if (!ends_leaf)", [&] { source_.assign(top, summary); });
  source_.block("else if (elements > leaf_length)",
                [&] { tree_.store(source_, "totals", "row * leaves + leaf", summary); });
  source_.block("else", [&] { write_result(source_, problem_.kernel, summary); });
}

}  // namespace ingot::opencl::contract
