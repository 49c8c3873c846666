// The module's entry point: teams of oneTBB's threads.
#include "jit/threads/module.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <optional>

#include "ingot/export.hpp"
#include "jit/support/integers.hpp"

// These exist only in a program that runs under the thread sanitizer.
extern "C" [[gnu::weak]] INGOT_API void __tsan_acquire(void* address);
extern "C" [[gnu::weak]] INGOT_API void __tsan_release(void* address);

namespace ingot::threading {
namespace {

// Shows the sanitizer the order that oneTBB keeps out of its sight: it calls one of the above now,
// and the other at the end of the scope.
class HandOff {
 public:
  using Note = void (*)(void*);

  HandOff(Note first, void* first_mark, Note last, void* last_mark)
      : last_(last), mark_(last_mark) {
    if (first != nullptr) first(first_mark);
  }
  HandOff(const HandOff&) = delete;
  HandOff& operator=(const HandOff&) = delete;
  ~HandOff() {
    if (last_ != nullptr) last_(mark_);
  }

 private:
  Note last_;
  void* mark_;
};

// An arena of our own, so that a waiting thread never picks up the host program's tasks, which
// might ask for the very array it is computing.
class Arena final : public Team {
 public:
  explicit Arena(int size) : arena_(size) {
    if (size > tbb::info::default_concurrency()) {
      allowance_.emplace(tbb::global_control::max_allowed_parallelism, as_size(size));
    }
  }

  void run(int workers, const std::function<void(int)>& work) override {
    // Two marks, so that no task seems to follow another.
    dim_t started = 0;
    dim_t finished = 0;
    const HandOff lending(__tsan_release, &started, __tsan_acquire, &finished);
    const auto task = [&](int worker) {
      const HandOff borrowing(__tsan_acquire, &started, __tsan_release, &finished);
      work(worker);
    };
    arena_.execute([&] {
      tbb::this_task_arena::isolate([&] {
        // Isolated from the caller's context, whose cancellation would leave tasks undone.
        tbb::task_group_context context(tbb::task_group_context::isolated);
        tbb::parallel_for(0, workers, task, tbb::simple_partitioner(), context);
      });
    });
  }

 private:
  std::optional<tbb::global_control> allowance_;
  tbb::task_arena arena_;
};

std::shared_ptr<Team> make_team(int size) { return std::make_shared<Arena>(size); }

}  // namespace
}  // namespace ingot::threading

extern "C" INGOT_API const ingot::threading::Module ingot_threads_module{
    ingot::threading::make_team};
