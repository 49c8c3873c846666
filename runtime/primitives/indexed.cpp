#include "runtime/primitives/indexed.hpp"

#include "jit/kernel/derived.hpp"
#include "jit/math/long_accumulator.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/primitives/primitive.hpp"

namespace ingot::primitives {
namespace {

// Applies the primitive to (index, value) pairs, with the indices kept below `length`.
void lower_pairs(Lowering& lowering, DType dtype, std::span<const std::size_t> pairs,
                 dim_t length) {
  Application application{nullptr, dtype};
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    application.operands.push_back(lowering.clamped(lowering.trace(pairs[i]), length));
    application.operands.push_back(lowering.trace(pairs[i + 1]));
  }
  lowering.formula.applications.push_back(std::move(application));
}

class Scatter final : public Primitive {
 public:
  constexpr Scatter()
      : Primitive({.name = "put",
                   .reason = "the result of an assignment",
                   .pattern = jit::Pattern::scatter,
                   .dependence = Dependence::data,
                   .aliasing = Aliasing::indexed}) {}

  void lower(Lowering& lowering, const graph::Function& function, std::size_t id) const override {
    const graph::Value& value = function[id];
    lower_pairs(lowering, value.dtype, std::span(value.operands).subspan(1), value.size);
  }

  // In order, so that the last duplicate wins. A device takes scratch to find that one.
  Splitting splitting(const jit::Kernel&, const jit::Geometry&) const override {
    return {.in_order = true, .scratch_bytes = 40};
  }
};

class Bins final : public Primitive {
 public:
  constexpr Bins()
      : Primitive({.name = "bins",
                   .reason = "its layout depends on the data",
                   .pattern = jit::Pattern::bins,
                   .dependence = Dependence::data,
                   .merge = Merge::add}) {}

  void lower(Lowering& lowering, const graph::Function& function, std::size_t id) const override {
    const graph::Value& value = function[id];
    const DType amounts = function[value.operands.back()].dtype;
    const dim_t limbs = is_floating(amounts) ? math::digit_range(amounts).limbs : 1;
    lower_pairs(lowering, value.dtype, value.operands, value.size / limbs);
  }

  ir::Values emit(Expansion& expansion, std::span<const Application> applications) const override {
    const DType amounts = expansion.dtype(applications[0].operands.back());
    if (!is_floating(amounts)) return Primitive::emit(expansion, applications);
    const ir::Values pair = expansion.values(applications[0].operands);
    expansion.kernel.exact_terms = {amounts, expansion.builder.finish(pair)};
    expansion.kernel.outputs = {ir::Storage::i64};
    return math::limb_amounts(amounts, pair[0], pair[1]);
  }

  Splitting splitting(const jit::Kernel&, const jit::Geometry& geometry) const override {
    return {.partial_bytes = geometry.output_end * size_of(i64)};
  }

  void run(TiledKernel& kernel, const Box& box, const BufferViews& writes) const override {
    const Range all{0, kernel.geometry.output_end - 1};
    const Box bins = Box{}.with(all);
    const BufferViews totals{{writes[0].memory, {writes[0].walk.offset, {1}}}};
    bool is_first = true;
    kernel.each_tile(box, [&](const Box& tile, const BufferViews& inputs) {
      if (std::exchange(is_first, false))
        return kernel.launch({kernel.whole, tile, inputs + writes, 0, all});
      const BufferViews more = allocate_over(kernel.backend(), kernel.whole->outputs, bins);
      kernel.launch({kernel.whole, tile, inputs + BufferViews{{more[0].memory}}, 0, all});
      kernel.launch({derived(kernel.whole, jit::adding), bins, totals + more + totals});
    });
  }
};

constexpr Scatter the_scatter;
constexpr Bins the_bins;

Array make(const Primitive& primitive, const Shape& shape, DType dtype,
           std::span<const Array> operands) {
  return graph::make(
      {primitive.name, {.primitive = &primitive, .kind = graph::Kind::primitive}, shape, dtype},
      operands);
}

}  // namespace

Array scatter(const Array& base, const Array& at, const Array& values) {
  if (at.size() == 0) return base;
  return make(the_scatter, base.shape(), base.dtype(), std::array{base, at, values});
}

Array bins(dim_t length, std::span<const Array> pairs) {
  if (pairs[0].size() == 0) return graph::constant(0, {length}, i64, pairs[0].device());
  return make(the_bins, {length}, i64, pairs);
}

}  // namespace ingot::primitives
