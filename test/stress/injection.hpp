// Fails the allocations of a job one at a time, and checks what is left.
#pragma once

#include <functional>

namespace ingot::test {

/// One use of a job's arrays.
struct Trial {
  /// Runs while allocations fail, and so may be called again and again.
  std::function<void()> attempt;
  /// Runs afterwards, told whether the last attempt returned. It evaluates whatever is still
  /// pending.
  std::function<bool(bool returned)> is_right;
};

/// First with nothing planned or compiled, attempts one trial until it returns, with the failure
/// ever later. Then makes a new trial for each allocation. Each attempt must return or throw
/// ResourceError or bad_alloc, each trial must be right, and nothing may leak.
/// INGOT_FAILURE_STRIDE makes it try only every so many points.
void fail_each_allocation(const std::function<Trial()>& prepare);

}  // namespace ingot::test
