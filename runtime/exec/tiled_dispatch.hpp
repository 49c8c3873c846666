// A dispatch that runs in tiles: loads what a tile reads, and delivers what it writes.
#pragma once

#include "runtime/exec/tile_costs.hpp"
#include "runtime/regions/footprints.hpp"

namespace ingot::exec {

class TiledStage;

/// The operands that walk one buffer.
struct Access {
  std::size_t number;
  /// Empty for one that is computed on demand.
  storage::Buffer buffer;
  /// Whether each tile moves or computes its part of it.
  bool streamed;
  dim_t element_bytes;
  /// The step that computes it on demand, if one does, and these as in its plan::OnDemand.
  const plan::Step* producer = nullptr;
  double work = 0;
  dim_t prefix_pitch = 0;
  std::vector<std::size_t> operands;
  /// The runs that it reads for a tile of any size, if its lines cross a streamed operand's.
  dim_t crossed_runs = 0;
};

/// A gather from a streamed buffer. Its positions are computed first, and the elements found there
/// are one more input.
struct Fetch {
  Access access;
  primitives::KernelPtr locate;
};

class TiledDispatch final : public primitives::TiledKernel {
 public:
  TiledDispatch(TiledStage& stage, const plan::Dispatch& planned, dim_t bytes, bool of_stage);
  TiledDispatch(const TiledDispatch&) = delete;
  TiledDispatch& operator=(const TiledDispatch&) = delete;

  /// Writes a box. The views are for the kernel's stores, then its outputs.
  void run(const Box& box, const BufferViews& views) { dispatch.primitive->run(*this, box, views); }
  /// Those of the dispatch's own buffers.
  BufferViews results() const;

  TiledStage& stage() const { return stage_; }
  /// Those of Box::halves, but a kept axis is cut between chunks if it can be.
  std::pair<Box, Box> halves(const Box& box, std::size_t axis) const;
  std::vector<Box> pieces(const Box& box) const;
  std::vector<regions::Load> loads(const Access& access, const Box& piece) const;
  /// The one that runs first. `is_supplied` says that what it reads on demand will be held by then.
  Box first_tile(Box box, bool is_supplied) const;
  /// Whether it is computed on demand, and all that the piece reads of it already has been.
  bool is_held(const Access& access, const Box& piece) const;

  jit::Backend& backend() const override { return invocation_.backend; }
  std::optional<std::size_t> split_axis(const Box& box) const override;
  std::optional<std::size_t> cheapest_axis(const Box& box, std::size_t axes) const override {
    return costs_->cheapest_axis(box, axes);
  }
  bool holds_tree(const Box& box) const override { return costs_->holds_tree(box); }
  void in_halves(const Box& box, std::size_t axis, const Visit& visit) override;
  void load(const Box& tile, const Use& use) override;
  void launch(const primitives::Call& call) override;

  const plan::Dispatch& dispatch;
  /// Whether it belongs to the stage's own step, and not to one that runs on demand.
  const bool is_root;
  /// A tile may take these on top of its budget if nothing else runs while it is loaded.
  const dim_t leaf_bytes;
  std::vector<Affine> walks;
  std::vector<Access> reads;
  std::vector<Access> writes;
  std::vector<Fetch> fetches;
  /// What ran its latest launch.
  std::string_view executor;
  /// Those of all its tiles so far.
  dim_t elements_run = 0;

 private:
  Access access_to(std::size_t number, ir::Storage storage) const;
  /// How many unneeded elements are better read than skipped.
  dim_t gap(const Access& access) const;
  BufferViews inputs(const Box& piece);
  /// Gives the operands their views, if tiles that exist hold what they all read.
  bool take_held(const Access& access, const Box& piece, BufferViews& views) const;
  void take_loaded(const Access& access, const Box& piece, BufferViews& views);
  BufferView fetched(const Fetch& fetch, const Box& piece, const BufferViews& inputs);

  TiledStage& stage_;
  Invocation& invocation_;
  std::vector<std::uint64_t> scalars_;
  std::vector<const jit::Memory*> tables_;
  // Bound in place of a table whose elements are fetched instead.
  MemoryPtr unread_table_;
  std::optional<TileCosts> costs_;
};

}  // namespace ingot::exec
