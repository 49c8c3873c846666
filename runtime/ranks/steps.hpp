// Divides each step of a plan among the ranks. No division changes a bit of the result.
#pragma once

#include "runtime/ranks/division.hpp"
#include "runtime/ranks/team.hpp"
#include "runtime/stream/streamer.hpp"

namespace ingot::ranks {

class Steps {
 public:
  /// `budget` is the bytes that may be exchanged at once, and is the same on every rank.
  Steps(Team& team, const plan::Schedule& schedule, graph::Snapshot& snapshot, dim_t budget,
        std::stop_token stop);

  /// Runs this rank's share and gives its number of elements. On return every rank has finished,
  /// so all commit the same steps.
  dim_t operator()(stream::Streamer& streamer, const plan::Step& step);

  /// The team's progress, supposing that the others are as far with their shares as this rank.
  dim_t done(dim_t own) const;

 private:
  using Job = stream::Job;
  using Streamer = stream::Streamer;

  Division proportions(const plan::Step& step) const;
  /// Notes the part of the step that this rank does.
  plan::Range take(const Division& division);
  bool prefers_blocks(const Job& job) const;

  void spread(Streamer& streamer, const plan::Step& step);
  void by_positions(Streamer& streamer, Job& job);
  void by_blocks(Streamer& streamer, Job& job);
  void add_bins(Streamer& streamer, Job& job);
  /// Completes each place's memory from the ranks' runs of it.
  void gather(Streamer& streamer, const stream::Places& places, std::span<const ir::Storage> fields,
              const Division& elements);

  Team& team_;
  const plan::Schedule& schedule_;
  graph::Snapshot& snapshot_;
  dim_t budget_;
  std::stop_token stop_;
  // Of the present step.
  Division proportions_;
  dim_t done_before_ = 0;
  dim_t all_passes_ = 0;
  dim_t elements_ = 0;
  dim_t own_elements_ = 0;
};

}  // namespace ingot::ranks
