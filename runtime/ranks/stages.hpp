// Divides each stage of a plan among the ranks. No partition changes a bit of the result.
#pragma once

#include "runtime/exec/tiled_stage.hpp"
#include "runtime/ranks/team.hpp"
#include "runtime/regions/partition.hpp"

namespace ingot::ranks {

class Stages {
 public:
  /// `budget` is the bytes that may be exchanged at once, and is the same on every rank.
  Stages(Team& team, dim_t budget, std::stop_token stop)
      : team_(team), budget_(budget), stop_(std::move(stop)) {}

  /// Runs this rank's share and gives its number of elements. On return every rank has finished,
  /// so all commit the same stages.
  dim_t operator()(exec::TiledStage& stage);

  /// The team's progress, supposing that the others are as far with their shares as this rank.
  dim_t done(dim_t own) const;

 private:
  using Partition = regions::Partition;
  using TiledDispatch = exec::TiledDispatch;

  Partition proportions(const exec::TiledStage& stage) const;
  /// Notes the part of the step that this rank does.
  regions::Range take(const Partition& partition);
  bool prefers_blocks(const TiledDispatch& tiled) const;

  void share(exec::TiledStage& stage, TiledDispatch& tiled);
  void distribute(exec::TiledStage& stage);
  void share_chain(exec::TiledStage& stage);
  void by_positions(TiledDispatch& tiled);
  void by_blocks(TiledDispatch& tiled);
  void by_records(TiledDispatch& tiled);
  void by_slots(TiledDispatch& tiled);
  /// Completes each view's memory from the ranks' runs of it.
  void gather(jit::Backend& backend, const exec::BufferViews& views,
              std::span<const ir::Storage> fields, const Partition& elements);

  Team& team_;
  dim_t budget_;
  std::stop_token stop_;
  // Of the present step.
  Partition proportions_;
  dim_t done_before_ = 0;
  dim_t dispatched_elements_ = 0;
  dim_t elements_ = 0;
  dim_t own_elements_ = 0;
};

}  // namespace ingot::ranks
