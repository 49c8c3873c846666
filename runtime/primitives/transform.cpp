#include "runtime/primitives/transform.hpp"

#include "jit/ir/arithmetic.hpp"
#include "jit/kernel/derived.hpp"
#include "jit/kernel/fourier/epilogue.hpp"
#include "jit/kernel/fourier/plan.hpp"
#include "jit/math/formats.hpp"
#include "jit/support/integers.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/primitives/primitive.hpp"

namespace ingot::primitives {
namespace {

using Kind = jit::Transform::Kind;
using Scale = jit::Transform::Scale;

// The `Recipe::operation` of a transform.
struct Variant {
  Kind kind;
  Scale scale;
};

constexpr std::array<Variant, 3> variants_of(Kind kind) {
  return {{{kind, Scale::none}, {kind, Scale::by_length}, {kind, Scale::by_root}}};
}

constexpr std::array variants{variants_of(Kind::forward), variants_of(Kind::inverse),
                              variants_of(Kind::from_real), variants_of(Kind::to_real)};

class Transform final : public Primitive {
 public:
  constexpr explicit Transform(Merge merging)
      : Primitive({.name = "fft",
                   .reason = "the result of a transform",
                   .pattern = jit::Pattern::transform,
                   .dependence = Dependence::whole_inner,
                   .merge = merging,
                   .resizes_inner = true,
                   .remedy = "A transform needs whole lines in memory, and room to work on them"}) {
  }

  std::string_view name_of(const void* operation) const override {
    constexpr std::array names{"fft", "ifft", "rfft", "irfft"};
    return names[static_cast<std::size_t>(static_cast<const Variant*>(operation)->kind)];
  }

  void lower(Lowering& lowering, const graph::Function& function, std::size_t id) const override {
    const graph::Value& value = function[id];
    Application application{value.recipe.operation, value.dtype};
    application.operands.push_back(lowering.trace(value.operands[0]));
    lowering.formula.applications.push_back(std::move(application));
  }

  graph::Strided layout(const graph::Value& value, const Shape& domain) const override {
    graph::Strided result = graph::Strided::whole(value.shape);
    result.shape = domain;
    return result;
  }

  ir::Values emit(Expansion& expansion, std::span<const Application> applications) const override {
    const Application& transform = applications[0];
    const auto [kind, scale] = *static_cast<const Variant*>(transform.operation);
    const ir::Value element = expansion.element(transform.operands[0]).rough;
    expansion.kernel.outputs = {math::storage_of(transform.dtype)};
    expansion.kernel.transform = {kind, scale,
                                  jit::fourier::plain_finish(kind, part_type(element.type()))};
    if (kind == Kind::from_real) return {element};
    return {part(element, 0), part(element, 1)};
  }

  // A device works on up to two copies of a line, as its passes see it.
  Splitting splitting(const jit::Kernel& kernel, const jit::Geometry& geometry) const override {
    const dim_t length = volume(geometry.inner);
    const dim_t copy = jit::fourier::plan_for(kernel, geometry).dft.length * 2 *
                       size_of(natural_storage(feed_types(kernel)[0]));
    return {.least_tile = length, .scratch_bytes = ceil_div(2 * copy, length)};
  }

  // The kernel writes whole lines, so a part is copied out of them.
  void run(TiledKernel& kernel, const Box& box, const BufferViews& writes) const override {
    const Box lines = box.leading(kernel.kept),
              whole = lines.with({0, kernel.geometry.output_end - 1});
    if (box == whole) return Primitive::run(kernel, box, writes);
    if (lines.volume() > 1 &&
        whole.volume() * bytes_of(kernel.whole->outputs) > kernel.budget / 4) {
      const std::size_t axis = *kernel.cheapest_axis(needed(kernel.geometry, box), kernel.kept);
      for (const auto [first, second] = box.halves(axis); const Box& half : {first, second})
        run(kernel, half, writes);
      return;
    }
    // The reader is likely to ask for the rest next.
    auto& known = kernel.known_summaries;
    if (known.empty() || known.front().first != whole) {
      known.clear();
      BufferViews results = allocate_over(kernel.backend(), kernel.whole->outputs, whole);
      Primitive::run(kernel, whole, results);
      known.emplace_front(whole, std::move(results));
    }
    kernel.launch({derived(kernel.whole, jit::copying), box, known.front().second + writes});
  }
};

// Only along the last axis are the results of a run of lines a run of the whole result.
constexpr Transform along_last(Merge::concatenate);
constexpr Transform along_other(Merge::none);

}  // namespace

// A geometry keeps no strides for an extent of 1, and could not tell a real line's length.
bool pads_itself(Kind kind, dim_t extent, dim_t n) {
  return extent > 1 && (kind != Kind::from_real || n % 2 == 0);
}

Array transformed(const Array& a, dim_t axis, dim_t n, Kind kind, Scale scale) {
  Shape shape = a.shape();
  shape[axis] = kind == Kind::from_real ? n / 2 + 1 : n;
  const DType dtype = kind == Kind::to_real ? real_type(a.dtype()) : complex_type(a.dtype());
  const Transform& primitive = axis == shape.size() - 1 ? along_last : along_other;
  const Variant& variant =
      variants[static_cast<std::size_t>(kind)][static_cast<std::size_t>(scale)];
  const graph::Recipe recipe{&primitive, &variant, 1U << axis, graph::Kind::primitive};
  return graph::make({primitive.name_of(&variant), recipe, shape, dtype}, std::span(&a, 1));
}

}  // namespace ingot::primitives
