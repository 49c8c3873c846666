// Runs passes window by window: where they read files or intermediates too large to store, write
// to a file, or must come up for air to report progress.
//
// A pass's index space is halved until a part fits in memory and in time. Each part loads what its
// operands touch, and an intermediate is computed for that part alone, by the same means.
#pragma once

#include <map>

#include "runtime/stream/job.hpp"
#include "runtime/stream/reader.hpp"
#include "runtime/stream/watch.hpp"

namespace ingot::stream {

class Streamer {
 public:
  /// Each job, and each window that is kept for reuse, takes at most `share` bytes. So does reading
  /// ahead, unless the share is the least possible.
  Streamer(const plan::Schedule& schedule, graph::Snapshot& snapshot, jit::Backend& backend,
           Watch& watch, dim_t share);

  /// Runs a step whose outputs have memory, and gives its number of elements.
  dim_t run(const plan::Step& step);
  /// What ran the latest launch.
  std::string_view executor() const { return executor_; }
  /// The steps that were run on demand.
  std::vector<const plan::Step*> demanded() const;

  // For ranks, which each run a part of a step:

  Job& job_for(const plan::Pass& pass);
  /// Writes a box of the outputs of a step with a demand, at the positions that `layout` gives.
  void compute(const plan::Step& step, const Box& box, const Affine& layout,
               const std::vector<MemoryPtr>& outputs);

  // For the patterns:

  jit::Backend& backend() const { return backend_; }
  const Watch& watch() const { return watch_; }
  std::optional<std::size_t> split_axis(const Job& job, const Box& box) const {
    return job.split_axis(box, watch_.work_limit());
  }

  /// Visits both halves, and has files read ahead for the second during the first.
  template <class Visit>
  void in_halves(Job& job, const Box& box, std::size_t axis, Visit visit) {
    const auto [first, second] = box.halves(axis);
    upcoming_.emplace_back(&job, second);
    visit(first);
    upcoming_.pop_back();
    visit(second);
  }

  /// Loads the inputs of each of the box's pieces for `use(piece, inputs)`, then reports the box.
  void window(Job& job, const Box& box, const std::function<void(const Box&, const Places&)>& use);
  void launch(const Job& job, const Call& call);

 private:
  /// The latest window of a step that runs on demand, with memory for each of its outputs.
  struct Computed {
    Footprint footprint;
    std::vector<MemoryPtr> outputs;
  };
  /// The part of a job that writes some box of its step's outputs.
  struct Layer {
    Job* job;
    Box box;
    /// The outputs' coordinates at each of the job's positions.
    std::vector<Affine> along;
  };

  Buffer buffer(std::size_t number) const;
  Places inputs(const Job& job, const Box& piece);
  /// Device memory that holds the footprint, packed.
  MemoryPtr load(const Access& access, const Footprint& footprint);
  Place fetch(const Job& job, const Fetch& fetch, const Box& piece, const Places& inputs);
  std::vector<SourceWindow> first_reads(const Job& reader, const Box& whole);

  // In on_demand.cpp.
  /// The buffer's latest window and the position that it starts at, if that is one range which
  /// holds the footprint.
  std::optional<std::pair<MemoryPtr, dim_t>> held(std::size_t buffer, const Footprint& footprint);
  MemoryPtr computed(std::size_t buffer, const Footprint& footprint);
  /// The latest first.
  std::vector<Layer> layers(const plan::Step& step, const Box& box);

  const plan::Schedule& schedule_;
  graph::Snapshot& snapshot_;
  jit::Backend& backend_;
  Watch& watch_;
  dim_t share_;
  Reader reader_;
  std::map<std::size_t, const plan::Step*> producers_;
  std::map<const plan::Pass*, Job> jobs_;
  std::map<const plan::Step*, Computed> computed_;
  std::vector<std::pair<Job*, Box>> upcoming_;
  std::pair<Job*, Box> expected_;
  // Bound in place of a table whose elements are fetched instead.
  MemoryPtr unread_table_;
  std::string_view executor_;
};

/// Runs a box of a job. `writes` are its stores, then its outputs.
void run_box(Streamer& streamer, Job& job, const Box& box, const Places& writes);

}  // namespace ingot::stream
