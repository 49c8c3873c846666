// A dispatch that runs in tiles: loads what a tile reads, and delivers what it writes.
#pragma once

#include "runtime/exec/tile_costs.hpp"
#include "runtime/regions/loads.hpp"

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
  /// As in plan::OnDemand.
  double work = 0;
  dim_t prefix_pitch = 0;
  std::vector<std::size_t> operands;
};

/// A gather from a streamed buffer. Its positions are computed first, and the elements found there
/// are one more input.
struct Fetch {
  Access access;
  primitives::KernelPtr locate;
};

class TiledDispatch final : public primitives::TiledKernel {
 public:
  TiledDispatch(TiledStage& stage, Invocation& invocation, const plan::Dispatch& planned);
  TiledDispatch(const TiledDispatch&) = delete;
  TiledDispatch& operator=(const TiledDispatch&) = delete;

  /// Writes a box. The views are for the kernel's stores, then its outputs.
  void run(const Box& box, const BufferViews& views) { dispatch.primitive->run(*this, box, views); }
  /// Those of the dispatch's own buffers.
  BufferViews results() const;

  std::vector<Box> pieces(const Box& box) const;
  std::vector<regions::Load> loads(const Access& access, const Box& piece) const;

  jit::Backend& backend() const override { return invocation_.backend; }
  std::optional<std::size_t> split_axis(const Box& box) const override {
    return costs_->split_axis(box, invocation_.monitor.work_limit());
  }
  std::optional<std::size_t> cheapest_axis(const Box& box, std::size_t axes) const override {
    return costs_->cheapest_axis(box, axes);
  }
  bool holds_tree(const Box& box) const override { return costs_->holds_tree(box); }
  void in_halves(const Box& box, std::size_t axis, const Visit& visit) override;
  void load(const Box& tile, const Use& use) override;
  void launch(const primitives::Call& call) override;

  const plan::Dispatch& dispatch;
  std::vector<Affine> walks;
  std::vector<Access> reads;
  std::vector<Access> writes;
  std::vector<Fetch> fetches;
  /// What ran its latest launch.
  std::string_view executor;

 private:
  Access access_to(std::size_t number, ir::Storage storage) const;
  /// How many unneeded elements are better read than skipped.
  dim_t gap(const Access& access) const;
  BufferViews inputs(const Box& piece);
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
