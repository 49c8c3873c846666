#include "runtime/primitives/compact.hpp"

#include <algorithm>

#include "jit/kernel/derived.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/primitives/primitive.hpp"

namespace ingot::primitives {
namespace {

class Compact final : public Primitive {
 public:
  constexpr Compact()
      : Primitive({.name = "compress",
                   .reason = "its layout depends on the data",
                   .pattern = jit::Pattern::compact,
                   .dependence = Dependence::data}) {}

  void lower(Lowering& lowering, const graph::Function& function, std::size_t id) const override {
    const graph::Value& value = function[id];
    std::vector terms{lowering.trace(value.operands[0]), lowering.trace(value.operands[1])};
    lowering.formula.applications.push_back({.dtype = value.dtype, .operands = std::move(terms)});
  }

  Splitting splitting(const jit::Kernel&, const jit::Geometry&) const override {
    return {.in_order = true};
  }

  void run(TiledKernel& kernel, const Box& box, const BufferViews& writes) const override {
    const BufferViews counter{{kernel.backend().allocate(sizeof(dim_t))}};
    dim_t written = 0;
    dim_t unseen = box.volume();
    kernel.each_tile(box, [&](const Box& tile, const BufferViews& inputs) {
      // The last tile takes the rest, which it fills with zeros if a file changed meanwhile.
      dim_t count = kernel.geometry.output_end - written;
      unseen -= tile.volume();
      if (unseen > 0) {
        kernel.launch({derived(kernel.whole, jit::counting), tile, inputs + counter, 0, {0, 0}});
        dim_t chosen = 0;
        kernel.backend().download(*counter[0].memory,
                                  std::as_writable_bytes(std::span(&chosen, 1)));
        count = std::min(count, chosen);
      }
      if (count == 0) return;
      const BufferViews rest{{writes[0].memory, {writes[0].walk.offset + written}}};
      kernel.launch({kernel.whole, tile, inputs + rest, 0, {0, count - 1}});
      written += count;
    });
  }
};

constexpr Compact the_compact;

}  // namespace

Array compact(const Array& keep, const Array& values, dim_t count) {
  const graph::Recipe recipe{.primitive = &the_compact, .kind = graph::Kind::primitive};
  return graph::make({the_compact.name, recipe, {count}, values.dtype()}, std::array{keep, values});
}

}  // namespace ingot::primitives
