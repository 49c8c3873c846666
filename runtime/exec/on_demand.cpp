// Tiles of the intermediates that are never stored whole.
#include <algorithm>
#include <array>
#include <ranges>

#include "jit/support/integers.hpp"
#include "jit/support/stack.hpp"
#include "runtime/exec/tiled_stage.hpp"
#include "runtime/plan/lower.hpp"
#include "runtime/plan/tile_memory.hpp"

namespace ingot::exec {
namespace {

std::size_t output_number(const plan::Step& step, std::size_t buffer) {
  return as_size(std::ranges::find(step.outputs, buffer, &plan::Output::buffer) -
                 step.outputs.begin());
}

// A walk through an array as one through a tile of it, if that holds all that the piece reads.
std::optional<Affine> walk_within(const Tile& tile, const Extents& extents, const Affine& walk,
                                  const Box& piece) {
  const Affine from_piece{offset_at(walk, piece), walk.strides};
  const Range read = range_of(from_piece, piece.count);
  if (read.low < tile.footprint.start || read.high > tile.footprint.last()) return std::nullopt;
  if (tile.footprint.outer.empty()) return Affine{walk.offset - tile.footprint.start, walk.strides};
  const auto along = tile.box ? coordinates(from_piece, piece.count, Shape(extents)) : std::nullopt;
  if (!along) return std::nullopt;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const Range range = range_of((*along)[axis], piece.count), held = tile.box->along(axis);
    if (range.low < held.low || range.high > held.high) return std::nullopt;
  }
  Affine inside = walk_of(*along, packed(*tile.box), piece.rank());
  inside.offset -= offset_at({0, inside.strides}, piece);
  return inside;
}

// Whether its runs are better computed with what lies between them than each by itself. Its reader
// would have asked for that, had there been room.
bool has_close_runs(const plan::Step& step, const Tile& tile) {
  const Footprint& footprint = tile.footprint;
  if (footprint.outer.empty() || tile.box) return false;
  const dim_t stride = footprint.outer.back().stride;
  return 2 * stride <= footprint.size() &&
         stride - footprint.run <= plan::gap_for(sizeof(double), step.on_demand->work);
}

primitives::KernelPtr copy_kernel(ir::Storage field) {
  constexpr std::array bits{u8, u16, u32, u64, c128};
  const DType dtype =
      *std::ranges::find(bits, size_of(field), [](DType each) { return size_of(each); });
  return plan::copy_by_axis(dtype, {}, 0, {}, 0, {}).kernel;
}

}  // namespace

// An assignment that alone reads the one before it writes on top of that, without a copy.
const std::vector<TiledStage::Writer>& TiledStage::writers(const plan::Step& step) {
  std::vector<Writer>& all = writers_[&step];
  for (const plan::Step* next = all.empty() ? &step : nullptr; next != nullptr;) {
    const auto below = next->on_demand->continues;
    for (const plan::Dispatch& dispatch :
         next->dispatches | std::views::drop(below ? 1 : 0) | std::views::reverse) {
      all.push_back({&dispatch, plan::Writing(dispatch, step.on_demand->extents)});
    }
    next = below ? producer(*below) : nullptr;
  }
  return all;
}

std::vector<TiledStage::Layer> TiledStage::layers(const plan::Step& step, const Box& box,
                                                  const Affine& layout) {
  std::vector<Layer> found;
  for (const auto& [dispatch, writing] : writers(step)) {
    auto positions = writing.writers_of(box, layout);
    if (!positions) continue;
    const bool covers =
        !dispatch->primitive->has_inner() && positions->box.volume() == box.volume();
    found.push_back({&tiled(*dispatch), std::move(*positions)});
    if (covers) break;
  }
  return found;
}

void TiledStage::compute(const plan::Step& step, const Box& box, const Affine& layout,
                         const std::vector<MemoryPtr>& outputs) {
  if (step.primitive->packs)
    return step.primitive->run_part(tiled(step.dispatches[0]), box.along(0), {outputs[0], layout});
  const std::vector<Layer> all = layers(step, box, layout);
  for (const auto& [dispatch, positions] : all | std::views::reverse) {
    BufferViews writes;
    for (const MemoryPtr& output : outputs) writes.push_back({output, positions.walk});
    dispatch->run(positions.box, writes);
  }
}

// Computes ranges that are no larger than the tile, and copies the runs out of each.
void TiledStage::pick_runs(const plan::Step& step, const Tile& tile) {
  const Footprint& footprint = tile.footprint;
  const auto [count, stride] = footprint.outer.back();
  const dim_t most = footprint.size() / stride;
  for (dim_t first = 0; first < footprint.runs();) {
    const dim_t runs = std::min(most, count - first % count);
    const Tile range =
        tile_of(step, {footprint.start_of(first), (runs - 1) * stride + footprint.run});
    for (std::size_t i = 0; i < tile.outputs.size(); ++i) {
      const BufferViews operands{
          {range.outputs[i], Affine{0, {stride, 1}}},
          {tile.outputs[i], Affine{first * footprint.run, {footprint.run, 1}}}};
      const ir::Storage field = plan::fields_of(*step.dispatches.back().kernel)[i];
      primitives::launch(invocation_.backend,
                         {copy_kernel(field), Box::whole({runs, footprint.run}), operands}, {}, {});
    }
    first += runs;
  }
}

Tile TiledStage::tile_of(const plan::Step& step, const Footprint& footprint) {
  const Extents& extents = step.on_demand->extents;
  Tile tile{footprint};
  if (!footprint.outer.empty()) tile.box = regions::as_box(footprint, extents);
  for (const ir::Storage field : plan::fields_of(*step.dispatches.back().kernel))
    tile.outputs.push_back(invocation_.backend.allocate(footprint.size() * size_of(field)));
  // Each step of a chain may recurse through here.
  with_stack_room(stack_for_a_step, [&] {
    if (has_close_runs(step, tile)) return pick_runs(step, tile);
    regions::each_box(footprint, extents, [&](const Box& box, const Affine& layout) {
      compute(step, box, layout, tile.outputs);
    });
  });
  return tile;
}

std::optional<BufferView> TiledStage::held(const Access& access, const Affine& walk,
                                           const Box& piece) const {
  const plan::Step& step = *access.producer;
  const auto latest = latest_.find(&step);
  for (const std::span<const Tile> tiles :
       {supply_.tiles_of(step),
        latest != latest_.end() ? std::span(&latest->second, 1) : std::span<const Tile>()}) {
    for (const Tile& tile : tiles) {
      if (auto inside = walk_within(tile, step.on_demand->extents, walk, piece))
        return BufferView{tile.outputs[output_number(step, access.number)], std::move(*inside)};
    }
  }
  return std::nullopt;
}

MemoryPtr TiledStage::computed(const Access& access, const Footprint& footprint) {
  const plan::Step& step = *access.producer;
  auto latest = latest_.find(&step);
  if (latest == latest_.end() || latest->second.footprint != footprint) {
    latest_.erase(&step);
    latest = latest_.emplace(&step, tile_of(step, footprint)).first;
  }
  return latest->second.outputs[output_number(step, access.number)];
}

}  // namespace ingot::exec
