#include "jit/cpu/threads.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <memory>

#include "ingot/settings.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/fork_safe_mutex.hpp"
#include "jit/support/integers.hpp"

namespace ingot::cpu {
namespace {

// About 10 microseconds of vector code, a few times the cost of handing work to a waiting thread.
constexpr double work_per_worker = 250'000;
constexpr int most_stretches = 32;

thread_local bool inside_task = false;

// An arena of our own, so that a waiting thread never picks up the host program's tasks, which
// might ask for the very array it is computing.
struct Team {
  explicit Team(int count) : size(count), arena(count) {
    if (count > tbb::info::default_concurrency()) {
      allowance.emplace(tbb::global_control::max_allowed_parallelism, as_size(count));
    }
  }

  int size;
  std::optional<tbb::global_control> allowance;
  tbb::task_arena arena;
};

// TBB's threads do not survive a fork, and its locks may be held by them. So once it has started,
// a child process must never call it.
constinit std::atomic<int> generation_of_workers{-1};

bool workers_were_lost() {
  return generation_of_workers >= 0 && generation_of_workers != fork_generation();
}

std::shared_ptr<Team> current_team() {
  static auto* const mutex = new ForkSafeMutex;
  static auto* const team = new std::shared_ptr<Team>;
  const int size = threads();
  const std::lock_guard lock(*mutex);
  generation_of_workers = fork_generation();
  if (*team == nullptr || (*team)->size != size) *team = std::make_shared<Team>(size);
  return *team;
}

class TaskScope {
 public:
  TaskScope() : outer_(std::exchange(inside_task, true)) {}
  TaskScope(const TaskScope&) = delete;
  TaskScope& operator=(const TaskScope&) = delete;
  ~TaskScope() { inside_task = outer_; }

 private:
  bool outer_;
  DefaultFloatMode mode_;
};

}  // namespace

int workers_for(double work) {
  const int allowed = threads();
  if (work < 2 * work_per_worker || inside_task || workers_were_lost()) return 1;
  return static_cast<int>(std::min<double>(allowed, work / work_per_worker));
}

std::optional<dim_t> Tasks::next() {
  for (; finished_ < stretches_.size(); ++finished_) {
    Stretch& stretch = stretches_[(as_size(worker_) + finished_) % stretches_.size()];
    if (const dim_t task = stretch.next++; task < stretch.end) return task;
  }
  return std::nullopt;
}

void share(dim_t count, int workers, const std::function<void(Tasks&)>& work) {
  workers = static_cast<int>(std::clamp<dim_t>(count, 1, workers));
  std::array<Tasks::Stretch, most_stretches> storage;
  const auto stretches = std::span(storage).first(as_size(std::min(workers, most_stretches)));
  const dim_t length = ceil_div(count, std::ssize(stretches));
  dim_t first = 0;
  for (Tasks::Stretch& stretch : stretches) {
    stretch.next.store(first, std::memory_order_relaxed);
    first = stretch.end = std::min(first + length, count);
  }
  const auto run_worker = [&](int worker) {
    const TaskScope scope;
    Tasks tasks(stretches, worker);
    work(tasks);
  };
  if (workers == 1) {
    run_worker(0);
    return;
  }
  const auto team = current_team();
  team->arena.execute([&] {
    tbb::this_task_arena::isolate([&] {
      // Isolated from the caller's context, whose cancellation would leave tasks undone.
      tbb::task_group_context context(tbb::task_group_context::isolated);
      tbb::parallel_for(0, workers, run_worker, tbb::simple_partitioner(), context);
    });
  });
}

}  // namespace ingot::cpu
