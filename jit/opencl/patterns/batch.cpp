#include "jit/opencl/patterns/batch.hpp"

namespace ingot::opencl {
namespace {

// Four elements for each work-item that a compute unit holds.
constexpr dim_t least_batched_elements_per_unit = 8192;
constexpr dim_t most_batch_bytes = 128;
// Of the body, over a whole batch. A long body hides the latency of its loads by itself.
constexpr dim_t most_batch_instructions = 768;

dim_t batch_length(const Problem& problem, dim_t most) {
  if (!is_worth_batching(problem)) return 1;
  const ir::Program& body = problem.kernel.body;
  const dim_t fitting = std::min(most_batch_bytes / std::max<dim_t>(bytes_of(body.params), 1),
                                 most_batch_instructions / std::ssize(body.code));
  return floor_power_of_two(std::clamp<dim_t>(fitting, 1, most));
}

}  // namespace

bool is_worth_batching(const Problem& problem) {
  return !problem.limits.cpu_tuning &&
         volume(problem.geometry.kept) * volume(problem.geometry.inner) >=
             problem.hardware.compute_units * least_batched_elements_per_unit;
}

Batch::Batch(const Problem& problem, dim_t most)
    : kernel_(problem.kernel), length_(batch_length(problem, most)) {}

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
