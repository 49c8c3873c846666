// Runs a stage a tile at a time: because it reads or writes what is not on the device, because an
// intermediate should stay in cache or is too large to store, because the caller watches it, or
// because this rank has only a part of it to do.
//
// A dispatch's domain is halved until a part fits in memory and in time. Each part loads what its
// operands touch, and an intermediate is computed for that part alone, by the same means. Where all
// tiles are alike, the planner has worked this out already, and threads take whole tiles.
#pragma once

#include <map>

#include "runtime/exec/chains/chain_runner.hpp"
#include "runtime/exec/supply.hpp"
#include "runtime/plan/access.hpp"

namespace ingot::exec {

/// Enough for a step's own frames and kernels, and for a progress callback.
inline constexpr std::size_t stack_for_a_step = std::size_t{256} << 10;

class ChunkedPass;

class TiledStage {
 public:
  struct Run {
    const plan::Step* step;
    std::string_view executor;
    /// The positions that it has computed, if it runs on demand.
    std::optional<dim_t> elements;
  };
  /// The part of a dispatch that writes some box of its step's outputs.
  struct Layer {
    TiledDispatch* tiled;
    plan::Writers writers;
  };

  /// Each dispatch, and each tile that is kept for reuse, takes at most one budget. So does reading
  /// ahead, unless the budget is the least possible.
  TiledStage(Invocation& invocation, const plan::Stage& stage);
  ~TiledStage();

  /// Runs all of it. The outputs have their buffers.
  void run();
  /// Writes what is still held of a sink's chunks, after all of it or a rank's part has run.
  void finish();

  /// The steps that have run, each after those that it read.
  std::vector<Run> steps_run() const;

  // For ranks, which each run a part:

  Invocation& invocation() const { return invocation_; }
  const plan::Step& step() const { return stage_.steps[0]; }
  /// If the step is a chain.
  ChainRunner& chain() { return *chain_; }
  TiledDispatch& tiled(const plan::Dispatch& dispatch);
  /// Writes a box of the outputs of a step that runs on demand, at the positions that `layout`
  /// gives.
  void compute(const plan::Step& step, const Box& box, const Affine& layout,
               const std::vector<MemoryPtr>& outputs);

  // For its dispatches:

  /// Null unless the buffer is computed on demand.
  const plan::Step* producer(std::size_t buffer) const;
  /// A tile of such a buffer that already holds what the walk reads in the piece.
  std::optional<BufferView> held(const Access& access, const Affine& walk, const Box& piece) const;
  /// Memory that holds the footprint of a streamed buffer, packed.
  MemoryPtr on_device(const Access& access, const Footprint& footprint);
  MemoryPtr on_host(const Access& access, const Footprint& footprint);
  /// Null unless the evaluation reads or writes chunks.
  ChunkedPass* chunks() const { return chunks_.get(); }
  /// Starts reading what the last of the upcoming boxes needs first.
  void read_ahead();

  /// The second halves that are still to run, the next one last.
  std::vector<std::pair<TiledDispatch*, Box>> upcoming;
  Supply& supply() { return supply_; }
  /// Where tiles are shared, the stage's own dispatches have these bytes on top of their budget, so
  /// that their tiles do not shrink as the chain below grows. The supply has six times as many,
  /// and loading and reading ahead for it half as many each.
  dim_t shared_for_one() const { return step().shares_tiles ? invocation_.shared_bytes / 8 : 0; }

  // For the supply:

  /// The latest first.
  std::vector<Layer> layers(const plan::Step& step, const Box& box, const Affine& layout);
  Tile tile_of(const plan::Step& step, const Footprint& footprint);

 private:
  struct Writer {
    const plan::Dispatch* dispatch;
    plan::Writing writing;
  };

  std::vector<SourceTile> first_reads(const TiledDispatch& reader, const Box& whole);

  // In row_tiles.cpp.
  void run_row_tiles();
  void run_joined(const plan::Dispatch& joined);

  // In on_demand.cpp.
  MemoryPtr computed(const Access& access, const Footprint& footprint);
  void pick_runs(const plan::Step& step, const Tile& tile);
  /// All that may write the step's outputs, the latest first.
  const std::vector<Writer>& writers(const plan::Step& step);

  Invocation& invocation_;
  const plan::Stage& stage_;
  Prefetcher prefetcher_;
  std::unique_ptr<ChunkedPass> chunks_;
  Supply supply_;
  std::optional<ChainRunner> chain_;
  std::map<std::size_t, const plan::Step*> producers_;
  std::map<const plan::Dispatch*, TiledDispatch> dispatches_;
  std::map<const plan::Step*, std::vector<Writer>> writers_;
  // The last tile of each step that a reader has had computed for itself.
  std::map<const plan::Step*, Tile> latest_;
  std::pair<TiledDispatch*, Box> expected_;
  // Of each of the stage's steps, with row tiles.
  std::vector<std::string_view> executors_;
};

/// Binds the dispatches of a stage with row tiles to a device.
void prepare_row_tiles(plan::Stage& stage, jit::Backend& backend);

}  // namespace ingot::exec
