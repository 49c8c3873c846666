// Launches so short that a run is one call of one routine. A replay binds such a call once, and
// then only puts in the addresses.
#pragma once

#include "jit/cpu/sweep.hpp"

namespace ingot::cpu {

struct SingleCall {
  struct Binding {
    Strides strides;
    /// Only for the ports that follow the kernel's operands.
    Place origin = 0;
  };

  const Sweep* sweep;
  /// The kernel's operands in order, then any others.
  std::vector<Binding> ports;
  dim_t rows;
  dim_t lanes;
  /// For `Routine::prepare`.
  dim_t lane_steps;
};

class CpuLaunch : public jit::Launch {
 public:
  /// None if a run takes several calls, threads or scratch.
  virtual std::optional<SingleCall> single_call() const = 0;
};

}  // namespace ingot::cpu
