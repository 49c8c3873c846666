#include "runtime/primitives/reduce.hpp"

#include "jit/kernel/derived.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/primitives/accumulating.hpp"
#include "runtime/primitives/tree.hpp"

namespace ingot::primitives {
namespace {

class Reduce final : public Accumulating {
 public:
  constexpr Reduce()
      : Accumulating({.name = "reduce",
                      .reason = "the result of a reduction",
                      .pattern = jit::Pattern::reduce,
                      .dependence = Dependence::whole_inner,
                      .merge = Merge::tree,
                      .removes_inner = true,
                      .hosts_stores = true,
                      .shares_pass = true}) {}

  Splitting splitting(const jit::Kernel& kernel, const jit::Geometry& geometry) const override {
    return {.inner_leaf = jit::block_length,
            .least_tile = jit::block_length,
            .summary = summary_storage(kernel),
            .staging_bytes = geometry.inner.size() > 1 ? bytes_of(feed_storage(kernel)) : 0};
  }

  void run(TiledKernel& kernel, const Box& box, const BufferViews& writes) const override {
    const auto axis = kernel.split_axis(box);
    if (!axis) {
      kernel.load(box, [&](const Box& piece, const BufferViews& inputs) {
        kernel.launch({kernel.whole, piece, inputs + writes, kernel.geometry.inner.size()});
      });
    } else if (*axis < kernel.kept) {
      kernel.in_halves(box, *axis, [&](const Box& half) { run(kernel, half, writes); });
    } else {
      const Box kept = box.leading(kernel.kept);
      const auto outputs = writes.begin() + std::ssize(kernel.whole->stores);
      const BufferViews summaries = allocate_over(kernel.backend(), kernel.splitting.summary, kept);
      summarise(kernel, box, {writes.begin(), outputs}, summaries);
      finish(kernel, kept, summaries, {outputs, writes.end()});
    }
  }
};

constexpr Reduce the_reduce;

}  // namespace

Array reduce(const graph::Reduction& reduction, DType dtype, const Shape& shape, std::uint32_t axes,
             std::span<const Array> operands, std::uint64_t word) {
  const graph::Recipe recipe{&the_reduce, &reduction, axes, graph::Kind::primitive};
  return graph::make({reduction.name, recipe, shape, dtype, word}, operands);
}

}  // namespace ingot::primitives
