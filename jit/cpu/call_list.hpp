// Calls of routines that are bound once and run in order many times. Their owner writes the scalars
// and addresses, whenever those change.
#pragma once

#include <memory_resource>

#include "jit/cpu/relay.hpp"
#include "jit/cpu/single_call.hpp"

namespace ingot::cpu {

/// For one thread at a time.
class CallList {
 public:
  /// What one thread's part of a call reads.
  struct Part {
    std::uint64_t* scalars;
    void** tables;
    void** operands;
    /// Where each operand starts, in elements.
    std::span<const dim_t> offsets;
  };

  /// `offsets` are the operands' own, and `work` the call's instructions. `bind` is given each
  /// part.
  void add(const SingleCall& call, std::span<const dim_t> offsets, double work,
           const std::function<void(const Part&)>& bind);

  /// Compiles now what a run needs.
  void prepare(Executor choice) const;
  void run(Executor choice) {
    if (shared_work_ >= least_relayed_work) return run_the_faster_way(choice);
    run(choice, nullptr);
  }

  std::size_t size() const { return entries_.size(); }
  /// How many calls the latest run has finished.
  std::size_t finished() const { return finished_; }
  const Routine& routine(std::size_t call) const { return *entries_[call].routine; }

 private:
  // About ten times what starting the threads costs.
  static constexpr double least_relayed_work = 2e6;

  struct Entry {
    const Routine* routine;
    dim_t lane_steps;
    std::span<const Call> parts;
  };

  void run(Executor choice, Relay* relay);
  void run_the_faster_way(Executor choice);
  void run_relayed(Executor choice, int workers);

  std::pmr::monotonic_buffer_resource arena_;
  std::vector<Entry> entries_;
  double shared_work_ = 0;
  int most_parts_ = 1;
  std::size_t finished_ = 0;
  dim_t runs_ = 0;
  double seconds_alone_ = 0;
  double seconds_relayed_ = 0;
};

}  // namespace ingot::cpu
