// Adds up one block of terms for a strip of results, a register tile at a time.
#pragma once

#include "jit/cpu/schedules/contract/source.hpp"

namespace ingot::cpu::contract {

/// What the strips of one group have in common.
struct Group {
  /// At the origin of the strips' coordinates.
  std::array<Places, 2> places;
  /// The right factor's first input at the next group.
  Place upcoming = 0;
  /// Of all the strips.
  dim_t rows = 0;
  /// The threads that share the chains of a streamed strip.
  int workers = 1;
};

class Microkernel {
 public:
  /// All of these must outlive it.
  Microkernel(const jit::Kernel& kernel, const Blocking& blocking,
              const std::array<Source, 2>& sources);

  const Routine& routine() const { return *sweep_->routine; }
  void prepare(Executor executor, double terms) const;

  /// Writes the block's total for each result of the strip, densely. If the blocking streams,
  /// `chains` has as much room as `totals`.
  void run(const RunArguments& run, const Group& group, const Box& strip, dim_t depth,
           std::byte* totals, std::byte* chains) const;

 private:
  struct Call;

  void bind_upcoming(Invocation& invocation, const Call& call, Triple first) const;
  void bind(Invocation& invocation, const Call& call, Triple first, dim_t Triple::* along) const;
  void sweep(const Call& call, Triple first, dim_t Triple::* along, dim_t times) const;
  void stream_chain(Call call, dim_t chain) const;
  void stream(const Call& call, std::byte* totals) const;
  void take_chains_as_lanes(Call call) const;

  const Blocking& blocking_;
  const std::array<Source, 2>& sources_;
  bool asks_for_upcoming_;
  const Sweep* sweep_;
  const Sweep* add_chains_ = nullptr;
};

}  // namespace ingot::cpu::contract
