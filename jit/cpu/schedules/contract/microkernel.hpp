// The routine that adds up one block of terms for a strip of results, a register tile at a time.
#pragma once

#include "jit/cpu/schedules/contract/source.hpp"

namespace ingot::cpu::contract {

class Microkernel {
 public:
  /// All of these must outlive it.
  Microkernel(const jit::Kernel& kernel, const Blocking& blocking,
              const std::array<Source, 2>& sources);

  const Routine& routine() const { return *sweep_->routine; }
  void prepare(Executor executor, double terms) const;

  /// Writes the block's total for each result of the strip, densely. `inputs` are at the origin of
  /// the strip's coordinates. If the blocking streams, `chains` has as much room as `totals`.
  void run(const RunArguments& run, const std::array<Places, 2>& inputs, const Box& strip,
           dim_t depth, std::byte* totals, std::byte* chains) const;

 private:
  struct Call;

  void sweep(const Call& call, Triple first, dim_t Triple::* along, dim_t times) const;
  void stream(Call call, std::byte* totals) const;

  const Blocking& blocking_;
  const std::array<Source, 2>& sources_;
  const Sweep* sweep_;
  const Sweep* add_chain_ = nullptr;
};

}  // namespace ingot::cpu::contract
