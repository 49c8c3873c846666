// Finds the fastest executable that fits in the memory that is left.
#pragma once

#include "ingot/device.hpp"
#include "runtime/plan/executable.hpp"

namespace ingot::exec {

struct Fit {
  /// Ready to run. If none fits, it is the one that needs least.
  std::shared_ptr<const plan::Executable> executable;
  dim_t need;
  dim_t room;
  /// The bytes of each of the executable's budgets, unless it needs more at least.
  dim_t budget;
  /// Those for the tiles that several readers share.
  dim_t shared_bytes = 0;

  bool fits() const { return need <= room; }
};

/// `limit` is the call's own, or 0.
Fit look_up(graph::Encoding function, const plan::Options& options, jit::Backend& backend,
            dim_t limit);

/// Throws the ResourceError for an executable that does not fit.
[[noreturn]] void refuse(const Fit& fit, const graph::Function& function, Device device,
                         dim_t limit);

}  // namespace ingot::exec
