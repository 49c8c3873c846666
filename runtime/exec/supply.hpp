// Tiles of intermediates that are read in several ways, as the steps of a chain of shifts are.
//
// Computing each for each of its readers would double the work with every step. So the parts that a
// tile needs of all of them are found first, from the reader down, and merged. They are then
// computed from the bottom up, each once, and held until their last reader has run.
#pragma once

#include <map>

#include "runtime/exec/tiled_dispatch.hpp"

namespace ingot::exec {

/// A part of the outputs of a step that runs on demand, packed.
struct Tile {
  Footprint footprint;
  std::vector<MemoryPtr> outputs;
  /// The same positions, if they are a box and not one range.
  std::optional<Box> box;
};

class Supply {
 public:
  struct Need {
    std::vector<Footprint> parts;
    dim_t bytes = 0;
    /// Its last reader to run: 0 for whoever asked, and from 1 on the schedule's own steps.
    std::size_t reader = 0;
  };

  struct Schedule {
    /// Each step comes before those that it reads.
    std::map<const plan::Step*, Need, std::greater<>> needs;
    /// The inputs of so many of them are listed too. Each part of the others has a schedule of its
    /// own, since there is no room to hold all that they read at once.
    std::size_t followed = 0;
    /// Whether there is no room even for what was asked. It is then empty.
    bool is_refused = false;

    bool is_complete() const { return !is_refused && followed == needs.size(); }
  };

  /// All its tiles together take at most `capacity` bytes.
  Supply(TiledStage& stage, dim_t capacity) : stage_(stage), capacity_(capacity), room_(capacity) {}

  /// Whether a box of the stage's own dispatch needs too much at once, where a smaller would not.
  bool needs_halving(const TiledDispatch& root, const Box& box);
  /// For a piece of the stage's own dispatch. It is valid until the next call.
  const Schedule& schedule_of(const TiledDispatch& root, const Box& piece);

  /// Computes what the piece reads, as far as there is room, and holds that during `use`.
  void provide(const TiledDispatch& reader, const Box& piece, const std::function<void()>& use);
  std::span<const Tile> tiles_of(const plan::Step& step) const;

 private:
  class Scheduler;

  // Who lets go of a tile.
  using Owner = dim_t;
  struct Held {
    std::vector<Tile> tiles;
    std::vector<Owner> owners;
  };

  static Schedule schedule_within(const Scheduler& start, dim_t room);
  bool has_room_below(const Schedule& schedule, dim_t room) const;
  void run(const Schedule& schedule, Owner asker);
  void compute_alone(const plan::Step& step, const Footprint& part, Owner owner);
  void compute(const plan::Step& step, const Footprint& part, Owner owner);
  void release(const plan::Step& step, Owner owner);

  TiledStage& stage_;
  const dim_t capacity_;
  dim_t room_;
  std::map<const plan::Step*, Held> held_;
  Owner latest_owner_ = 0;
  // Boxes as large as this were found to need halving.
  dim_t too_large_ = graph::max_elements + 1;
  std::pair<const TiledDispatch*, Box> scheduled_;
  Schedule schedule_;
};

}  // namespace ingot::exec
