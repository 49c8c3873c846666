#include "runtime/primitives/map.hpp"

#include "runtime/graph/build.hpp"

namespace ingot::primitives {
namespace {

class Pointwise : public Primitive {
 public:
  void run(TiledKernel& kernel, const Box& box, const BufferViews& writes) const override {
    kernel.each_tile(box, [&](const Box& tile, const BufferViews& inputs) {
      kernel.launch({.kernel = kernel.whole,
                     .box = tile,
                     .operands = inputs + writes,
                     .pieces = kernel.runs_once ? box.volume() / tile.volume() : 1});
    });
  }

 protected:
  using Primitive::Primitive;
  ~Pointwise() = default;
};

class Map final : public Pointwise {
 public:
  constexpr Map()
      : Pointwise({.name = "map",
                   .pattern = jit::Pattern::map,
                   .dependence = Dependence::pointwise,
                   .aliasing = Aliasing::inputs,
                   .merge = Merge::concatenate,
                   .hosts_stores = true}) {}
};

class Update final : public Pointwise {
 public:
  constexpr Update()
      : Pointwise({.name = "assign",
                   .reason = "the result of an assignment",
                   .pattern = jit::Pattern::map,
                   .dependence = Dependence::pointwise,
                   .aliasing = Aliasing::region}) {}

  void lower(Lowering& lowering, const graph::Function& function, std::size_t id) const override {
    const std::size_t term = lowering.trace(function[id].operands[1]);
    lowering.formula.stores.push_back(term);
  }

  graph::Strided layout(const graph::Value& value, const Shape& /*domain*/) const override {
    return value.view;
  }
};

constexpr Map the_map;
constexpr Update the_update;

}  // namespace

const Primitive& map() { return the_map; }

Array update(const Array& base, const graph::Strided& region, const Array& value, bool assembles) {
  const graph::Node &whole = graph::node_of(base), &part = graph::node_of(value);
  if (part.size == 0) return base;
  if (whole.device != part.device) graph::reject_devices("assignment", whole.device, part.device);
  if (part.size == whole.size && region.is_sequential())
    return graph::view(value, graph::Strided::whole(whole.shape));
  const graph::Recipe recipe{
      .primitive = &the_update, .kind = graph::Kind::primitive, .assembles = assembles};
  return graph::make({"assignment", recipe, whole.shape, whole.dtype, 0, &region},
                     std::array{base, value});
}

}  // namespace ingot::primitives
