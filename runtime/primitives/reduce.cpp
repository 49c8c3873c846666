#include "runtime/primitives/reduce.hpp"

#include "jit/kernel/accumulators/accumulators.hpp"
#include "jit/kernel/derived.hpp"
#include "jit/math/formats.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/primitives/accumulating.hpp"
#include "runtime/primitives/tree.hpp"

namespace ingot::primitives {
namespace {

// One whose tiles merge in the fixed tree.
class Folding : public Accumulating {
 public:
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

 protected:
  using Accumulating::Accumulating;
  ~Folding() = default;
};

class Reduce final : public Folding {
 public:
  constexpr Reduce()
      : Folding({.name = "reduce",
                 .reason = "the result of a reduction",
                 .pattern = jit::Pattern::reduce,
                 .dependence = Dependence::whole_inner,
                 .merge = Merge::tree,
                 .removes_inner = true,
                 .hosts_stores = true,
                 .shares_pass = true}) {}
};

class Contract final : public Folding {
 public:
  constexpr Contract()
      : Folding({.name = "contract",
                 .reason = "the result of a product",
                 .pattern = jit::Pattern::contract,
                 .dependence = Dependence::whole_inner,
                 .merge = Merge::tree,
                 .removes_inner = true,
                 .reuses_operands = true}) {}

  // There are two feeds even if they are the same value.
  ir::Values emit(Expansion& expansion, std::span<const Application> applications) const override {
    const Application& product = applications[0];
    const jit::FedAccumulator part{
        math::matrix_product(expansion.dtype(product.operands[0]), product.dtype), {0, 1}};
    ir::Values feeds = part.accumulator.feed(expansion.values(product.operands));
    expansion.kernel.outputs = {math::storage_of(product.dtype)};
    expansion.kernel.reducer =
        combine(std::span(&part, 1), std::array{feeds[0].type(), feeds[1].type()});
    return feeds;
  }

  std::string_view name_of(const void* /*operation*/) const override { return "matmul"; }
};

constexpr Reduce the_reduce;
constexpr Contract the_contract;

}  // namespace

Array reduce(const graph::Reduction& reduction, DType dtype, const Shape& shape, std::uint32_t axes,
             std::span<const Array> operands, std::uint64_t word) {
  const graph::Recipe recipe{&the_reduce, &reduction, axes, graph::Kind::primitive};
  return graph::make({reduction.name, recipe, shape, dtype, word}, operands);
}

Array contract(std::string_view name, DType dtype, const Shape& shape, std::uint32_t axes,
               const Array& a, const Array& b) {
  const graph::Recipe recipe{&the_contract, nullptr, axes, graph::Kind::primitive};
  return graph::make({name, recipe, shape, dtype}, std::array{a, b});
}

}  // namespace ingot::primitives
