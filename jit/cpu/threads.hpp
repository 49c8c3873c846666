// Spreads independent tasks over the cores. No result may depend on how.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <span>

#include "ingot/dtype.hpp"

namespace ingot::cpu {

/// Whether a second thread is worth starting, for `work` as below.
bool is_worth_sharing(double work);

/// How many threads are worth starting for about this many IR instructions, summed over elements.
/// Always 1 inside a task.
int workers_for(double work);

/// Whether this thread is inside a task of another thread's `share`.
bool is_helping_another_thread();

/// Lowers a bound that several threads share, unless it is lower already.
inline void lower(std::atomic<dim_t>& bound, dim_t value) {
  for (dim_t old = bound; value < old && !bound.compare_exchange_weak(old, value);) {
  }
}

/// Hands out each task once. A worker walks its own range first, which keeps neighbouring tasks
/// on one core from launch to launch, and then helps with the others.
class Tasks {
 public:
  struct alignas(64) Range {
    std::atomic<dim_t> next;
    dim_t end;
  };

  Tasks(std::span<Range> ranges, int worker) : ranges_(ranges), worker_(worker) {}

  std::optional<dim_t> next();
  int worker() const { return worker_; }

 private:
  std::span<Range> ranges_;
  int worker_;
  std::size_t finished_ = 0;
};

/// Calls `work` on up to `workers` threads, the caller's among them, in the default floating-point
/// mode. Each call takes tasks in [0, count) until none is left.
void share(dim_t count, int workers, const std::function<void(Tasks&)>& work);

}  // namespace ingot::cpu
