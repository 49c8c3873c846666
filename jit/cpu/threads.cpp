#include "jit/cpu/threads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "ingot/error.hpp"
#include "ingot/settings.hpp"
#include "jit/support/diagnostics.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/fork_safe_mutex.hpp"
#include "jit/support/integers.hpp"
#include "jit/support/module.hpp"
#include "jit/threads/module.hpp"

namespace ingot::cpu {
namespace {

// About 10 microseconds of vector code, a few times the cost of handing work to a waiting thread.
constexpr double work_per_worker = 250'000;
constexpr int most_ranges = 32;

// Its address stands for the thread.
constinit thread_local char this_thread = 0;
// Inside a task, the thread that shared the work out.
constinit thread_local const void* task_owner = nullptr;

// TBB's threads do not survive a fork, and its locks may be held by them. So once it has started,
// a child process must never call it.
constinit std::atomic<int> generation_of_workers{-1};

bool workers_were_lost() {
  return generation_of_workers >= 0 && generation_of_workers != fork_generation();
}

constinit std::atomic<bool> module_is_missing{false};

// Not a guarded static: a thread that waits for the dynamic loader must keep no other one waiting.
const threading::Module* threads_module() {
  static constinit std::atomic<const threading::Module*> loaded{nullptr};
  if (loaded != nullptr) return loaded;
  generation_of_workers = fork_generation();
  try {
    loaded = static_cast<const threading::Module*>(load_module("threads"));
  } catch (const ResourceError& error) {
    module_is_missing = true;
    log_line(1, fmt::format("computing on one thread: {}", error.what()));
  }
  return loaded;
}

std::shared_ptr<threading::Team> current_team(const threading::Module& module) {
  static auto* const mutex = new ForkSafeMutex;
  static auto* const team = new std::shared_ptr<threading::Team>;
  static constinit int team_size = 0;
  const int size = threads();
  const std::lock_guard lock(*mutex);
  if (team_size != size) {
    *team = module.make_team(size);
    team_size = size;
  }
  return *team;
}

class TaskScope {
 public:
  explicit TaskScope(const void* owner) : outer_(std::exchange(task_owner, owner)) {}
  TaskScope(const TaskScope&) = delete;
  TaskScope& operator=(const TaskScope&) = delete;
  ~TaskScope() { task_owner = outer_; }

 private:
  const void* outer_;
  DefaultFloatMode mode_;
};

}  // namespace

bool is_worth_sharing(double work) { return work >= 2 * work_per_worker; }

int workers_for(double work) {
  if (!is_worth_sharing(work) || task_owner != nullptr) return 1;
  if (workers_were_lost() || module_is_missing) return 1;
  return static_cast<int>(std::min<double>(threads(), work / work_per_worker));
}

bool is_helping_another_thread() { return task_owner != nullptr && task_owner != &this_thread; }

std::optional<dim_t> Tasks::next() {
  for (; finished_ < ranges_.size(); ++finished_) {
    Range& range = ranges_[(as_size(worker_) + finished_) % ranges_.size()];
    if (const dim_t task = range.next++; task < range.end) return task;
  }
  return std::nullopt;
}

void share(dim_t count, int workers, const std::function<void(Tasks&)>& work) {
  workers = static_cast<int>(std::clamp<dim_t>(count, 1, workers));
  std::array<Tasks::Range, most_ranges> storage;
  const auto ranges = std::span(storage).first(as_size(std::min(workers, most_ranges)));
  const dim_t length = ceil_div(count, std::ssize(ranges));
  dim_t first = 0;
  for (Tasks::Range& range : ranges) {
    range.next.store(first, std::memory_order_relaxed);
    first = range.end = std::min(first + length, count);
  }
  const void* const owner = task_owner != nullptr ? task_owner : &this_thread;
  const auto run_worker = [&](int worker) {
    const TaskScope scope(owner);
    Tasks tasks(ranges, worker);
    work(tasks);
  };
  if (const threading::Module* module = workers > 1 ? threads_module() : nullptr) {
    current_team(*module)->run(workers, std::cref(run_worker));
  } else {
    for (int worker = 0; worker < workers; ++worker) run_worker(worker);
  }
}

}  // namespace ingot::cpu
