#include "jit/opencl/patterns/batch.hpp"

namespace ingot::opencl {

Batch::Batch(const Problem& problem, dim_t most)
    : kernel_(problem.kernel), length_(longest_batch(problem, most)) {}

void Batch::each(SourceWriter& source, const Writer& inside) const {
  if (length_ > 1) {
    source.line("#pragma unroll");
    return source.block(fmt::format("for (int n = 0; n < {}; ++n)", length_), inside);
  }
  source.block("", [&] {
    source.line("const int n = 0;");
    inside();
  });
}

void Batch::write(SourceWriter& source, const Writer& locate,
                  const std::function<void(const Names&)>& use) const {
  const Names inputs = at(source.arrays("__private", "inputs", kernel_.body.params, length_), "n");
  each(source, [&] {
    locate();
    source.assign(inputs, source.inputs());
  });
  each(source, [&] { use(source.call(kernel_.body, inputs)); });
}

}  // namespace ingot::opencl
