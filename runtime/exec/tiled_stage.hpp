// Runs a stage a tile at a time: because it reads or writes what is not on the device, because an
// intermediate should stay in cache or is too large to store, because the caller watches it, or
// because this rank has only a part of it to do.
//
// A dispatch's domain is halved until a part fits in memory and in time. Each part loads what its
// operands touch, and an intermediate is computed for that part alone, by the same means. Where all
// tiles are alike, the planner has worked this out already, and threads take whole tiles.
#pragma once

#include <map>

#include "runtime/exec/prefetcher.hpp"
#include "runtime/exec/tiled_dispatch.hpp"
#include "runtime/plan/access.hpp"

namespace ingot::exec {

class TiledStage {
 public:
  /// Each dispatch, and each tile that is kept for reuse, takes at most one budget. So does reading
  /// ahead, unless the budget is the least possible.
  TiledStage(Invocation& invocation, const plan::Stage& stage);

  /// Runs all of it. The outputs have their buffers.
  void run();

  /// The steps that have run, each after those that it read, with what ran them.
  std::vector<std::pair<const plan::Step*, std::string_view>> steps_run() const;

  // For ranks, which each run a part:

  Invocation& invocation() const { return invocation_; }
  const plan::Step& step() const { return stage_.steps[0]; }
  TiledDispatch& tiled(const plan::Dispatch& dispatch);
  /// Writes a box of the outputs of a step that runs on demand, at the positions that `layout`
  /// gives.
  void compute(const plan::Step& step, const Box& box, const Affine& layout,
               const std::vector<MemoryPtr>& outputs);

  // For its dispatches:

  /// Null unless the buffer is computed on demand.
  const plan::Step* producer(std::size_t buffer) const;
  /// The buffer's latest tile and the position that it starts at, if that is one range which holds
  /// the footprint.
  std::optional<std::pair<MemoryPtr, dim_t>> held(std::size_t buffer, const Footprint& footprint);
  /// Memory that holds the footprint of a streamed buffer, packed.
  MemoryPtr on_device(const Access& access, const Footprint& footprint);
  MemoryPtr on_host(const Access& access, const Footprint& footprint);
  /// Starts reading what the last of the upcoming boxes needs first.
  void read_ahead();

  /// The second halves that are still to run, the next one last.
  std::vector<std::pair<TiledDispatch*, Box>> upcoming;

 private:
  /// The latest tile of a step that runs on demand, with memory for each of its outputs.
  struct Computed {
    Footprint footprint;
    std::vector<MemoryPtr> outputs;
  };
  /// The part of a dispatch that writes some box of its step's outputs.
  struct Layer {
    TiledDispatch* tiled;
    plan::Writers writers;
  };

  std::vector<SourceTile> first_reads(const TiledDispatch& reader, const Box& whole);

  // In row_tiles.cpp.
  void run_row_tiles();

  // In on_demand.cpp.
  MemoryPtr computed(std::size_t buffer, const Footprint& footprint);
  /// The latest first.
  std::vector<Layer> layers(const plan::Step& step, const Box& box, const Affine& layout);

  Invocation& invocation_;
  const plan::Stage& stage_;
  Prefetcher prefetcher_;
  std::map<std::size_t, const plan::Step*> producers_;
  std::map<const plan::Dispatch*, TiledDispatch> dispatches_;
  std::map<const plan::Step*, Computed> computed_;
  std::pair<TiledDispatch*, Box> expected_;
  // Of each of the stage's steps, with row tiles.
  std::vector<std::string_view> executors_;
};

/// Binds the dispatches of a stage with row tiles to a device.
void prepare_row_tiles(plan::Stage& stage, jit::Backend& backend);

}  // namespace ingot::exec
