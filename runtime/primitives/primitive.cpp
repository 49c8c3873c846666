#include "runtime/primitives/primitive.hpp"

#include <algorithm>

#include "jit/math/formats.hpp"
#include "jit/support/check.hpp"

namespace ingot::primitives {

std::string_view Primitive::name_of(const void* /*operation*/) const { return name; }

void Primitive::lower(Lowering& lowering, const graph::Function& function, std::size_t id) const {
  const graph::Value& value = function[id];
  Application application{value.recipe.operation, value.dtype, lowering.word_of(id)};
  for (const std::size_t operand : value.operands)
    application.operands.push_back(lowering.trace(operand));
  lowering.formula.applications.push_back(std::move(application));
}

graph::Strided Primitive::layout(const graph::Value& value, const Shape& domain) const {
  const auto stays = [&](dim_t axis) {
    return dependence == Dependence::data ||
           (removes_inner && graph::has_axis(value.recipe.axes, axis));
  };
  Shape written = domain;
  for (dim_t axis = 0; axis < domain.size(); ++axis) written[axis] = stays(axis) ? 1 : domain[axis];
  graph::Strided result = graph::Strided::whole(written);
  for (dim_t axis = 0; axis < domain.size(); ++axis) result.strides[axis] *= stays(axis) ? 0 : 1;
  return result;
}

dim_t Primitive::output_length(const graph::Value& value) const {
  if (dependence == Dependence::data) return value.size;
  if (!has_inner() || removes_inner) return 0;
  dim_t length = 1;
  for (dim_t axis = 0; axis < value.shape.size(); ++axis)
    length *= graph::has_axis(value.recipe.axes, axis) ? value.shape[axis] : 1;
  return length;
}

ir::Values Primitive::emit(Expansion& expansion, std::span<const Application> applications) const {
  ir::Values feeds;
  for (const Application& each : applications) {
    for (const std::size_t term : each.operands) feeds.push_back(expansion.encoded(term));
    expansion.kernel.outputs.push_back(math::storage_of(each.dtype));
  }
  return feeds;
}

Box Primitive::needed(const jit::Geometry& geometry, const Box& box) const {
  if (geometry.inner.empty()) return box;
  const std::size_t kept = geometry.kept.size();
  const dim_t last =
      dependence == Dependence::prefix ? box.along(kept).high : volume(geometry.inner) - 1;
  return box.leading(kept).with({0, last});
}

Splitting Primitive::splitting(const jit::Kernel& /*kernel*/, const jit::Geometry& geometry) const {
  Splitting whole_inner;
  whole_inner.least_tile = std::max(whole_inner.least_tile, volume(geometry.inner));
  return whole_inner;
}

void Primitive::run(TiledKernel& kernel, const Box& box, const BufferViews& writes) const {
  const Range written = has_inner() && !removes_inner ? box.along(kernel.kept)
                                                      : Range{0, kernel.geometry.output_end - 1};
  kernel.each_tile(needed(kernel.geometry, box), [&](const Box& tile, const BufferViews& inputs) {
    kernel.launch({kernel.whole, tile, inputs + writes, kernel.geometry.inner.size(), written});
  });
}

void Primitive::run_part(TiledKernel& /*kernel*/, Range /*wanted*/,
                         const BufferView& /*write*/) const {
  check(packs, "only a primitive that packs writes a run of its result");
}

}  // namespace ingot::primitives
