#include "runtime/primitives/compact.hpp"

#include <algorithm>

#include "jit/kernel/derived.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/primitives/primitive.hpp"

namespace ingot::primitives {
namespace {

// Its values are then still in cache when they have been counted.
constexpr dim_t longest_tile = dim_t{1} << 19;
// Beyond this many, only the counts of boxes that are this large a share of the domain are kept.
constexpr std::size_t most_known_counts = 1U << 14;
constexpr dim_t least_lasting_share = 1024;

// Writes a run of the result. It halves the domain in row-major order, and skips the boxes that are
// known to write only before the run.
class Packer {
 public:
  Packer(TiledKernel& kernel, Range wanted, const BufferView& write)
      : kernel_(kernel),
        domain_(Box::whole(extents_of(kernel.geometry))),
        wanted_(wanted),
        write_(write) {}

  void run() {
    take_leftover();
    if (wanted_.count() > 0) visit(domain_, 0);
    if (wanted_.count() == 0) return;
    // The data has changed since it was counted.
    const std::array<std::byte, sizeof(dim_t)> zero{};
    const MemoryPtr memory = kernel_.backend().allocate(sizeof zero);
    kernel_.backend().upload(zero, *memory);
    copy({memory}, wanted_.high);
  }

 private:
  // Gives the box's count, unless the run was complete before its end.
  std::optional<dim_t> visit(const Box& box, dim_t before) {
    const std::pair key(box.volume(), offset_at(packed(domain_), box));
    std::optional<dim_t> count;
    if (const auto known = kernel_.known_counts.find(key); known != kernel_.known_counts.end()) {
      count = known->second;
      if (known->second == 0 || before + known->second <= wanted_.low) return count;
    }
    const auto axis = box.volume() > longest_tile ? kernel_.cheapest_axis(box, box.rank())
                                                  : kernel_.split_axis(box);
    if (axis) {
      count = visit_halves(box, *axis, before);
    } else {
      kernel_.leftover.reset();
      kernel_.load(box, [&](const Box&, const BufferViews& inputs) {
        if (!count) count = count_of(box, inputs);
        pack(box, inputs, {before, before + *count - 1});
      });
    }
    if (count && !kernel_.runs_once) remember(key, *count);
    return count;
  }

  std::optional<dim_t> visit_halves(const Box& box, std::size_t axis, dim_t before) {
    std::optional<dim_t> total = 0;
    kernel_.in_halves(box, axis, [&](const Box& half) {
      const auto count = total && wanted_.count() > 0 ? visit(half, before + *total) : std::nullopt;
      total = total && count ? std::optional(*total + *count) : std::nullopt;
    });
    return total;
  }

  void remember(std::pair<dim_t, dim_t> key, dim_t count) {
    auto& known = kernel_.known_counts;
    if (known.size() >= most_known_counts)
      known.erase(known.begin(), known.lower_bound({domain_.volume() / least_lasting_share, 0}));
    known.emplace(key, count);
  }

  dim_t count_of(const Box& tile, const BufferViews& inputs) {
    // A kernel needs an axis to reduce.
    const Box line = tile.rank() > 0 ? tile : tile.with({0, 0});
    const BufferViews counter{{kernel_.backend().allocate(sizeof(dim_t))}};
    kernel_.launch({derived(kernel_.whole, jit::counting), line, inputs + counter, line.rank()});
    dim_t count = 0;
    kernel_.backend().download(*counter[0].memory, std::as_writable_bytes(std::span(&count, 1)));
    return count;
  }

  // `chosen` is where the tile's values lie in the result.
  void pack(const Box& tile, const BufferViews& inputs, Range chosen) {
    chosen.high = std::min(chosen.high, kernel_.geometry.output_end - 1);
    if (chosen.high < wanted_.low) return;
    const auto launch = [&](const BufferView& to) {
      const BufferViews start{{to.memory, {to.walk.offset + chosen.low}}};
      kernel_.launch({kernel_.whole, tile, inputs + start, 0, {0, chosen.count() - 1}});
    };
    if (chosen.low == wanted_.low && chosen.high <= wanted_.high) {
      launch(write_);
      wanted_.low = chosen.high + 1;
      return;
    }
    const BufferView all =
        allocate_over(kernel_.backend(), kernel_.whole->outputs, Box{}.with(chosen))[0];
    launch(all);
    kernel_.leftover = {chosen, all};
    take_leftover();
  }

  void take_leftover() {
    if (!kernel_.leftover) return;
    const auto& [chosen, view] = *kernel_.leftover;
    if (chosen.meets({wanted_.low, wanted_.low})) copy(view, std::min(chosen.high, wanted_.high));
  }

  void copy(const BufferView& from, dim_t last) {
    const BufferView to{write_.memory, {write_.walk.offset, {1}}};
    kernel_.launch(
        {derived(kernel_.whole, jit::copying), Box{}.with({wanted_.low, last}), {from, to}});
    wanted_.low = last + 1;
  }

  TiledKernel& kernel_;
  Box domain_;
  // What is still to be written.
  Range wanted_;
  const BufferView& write_;
};

class Compact final : public Primitive {
 public:
  constexpr Compact()
      : Primitive({.name = "compress",
                   .reason = "its layout depends on the data",
                   .pattern = jit::Pattern::compact,
                   .dependence = Dependence::data,
                   .packs = true}) {}

  void lower(Lowering& lowering, const graph::Function& function, std::size_t id) const override {
    const graph::Value& value = function[id];
    std::vector terms{lowering.trace(value.operands[0]), lowering.trace(value.operands[1])};
    lowering.formula.applications.push_back({.dtype = value.dtype, .operands = std::move(terms)});
  }

  Splitting splitting(const jit::Kernel& kernel, const jit::Geometry&) const override {
    return {.in_order = true, .scratch_bytes = bytes_of(kernel.outputs)};
  }

  void run(TiledKernel& kernel, const Box& /*box*/, const BufferViews& writes) const override {
    run_part(kernel, {0, kernel.geometry.output_end - 1}, writes[0]);
  }

  void run_part(TiledKernel& kernel, Range wanted, const BufferView& write) const override {
    Packer(kernel, wanted, write).run();
  }
};

constexpr Compact the_compact;

}  // namespace

Array compact(const Array& keep, const Array& values, dim_t count) {
  const graph::Recipe recipe{.primitive = &the_compact, .kind = graph::Kind::primitive};
  return graph::make({the_compact.name, recipe, {count}, values.dtype()}, std::array{keep, values});
}

}  // namespace ingot::primitives
