// The module's entry point: teams of oneTBB's threads.
#include "jit/threads/module.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <optional>

#include "ingot/export.hpp"
#include "jit/support/integers.hpp"

namespace ingot::threading {
namespace {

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
    arena_.execute([&] {
      tbb::this_task_arena::isolate([&] {
        // Isolated from the caller's context, whose cancellation would leave tasks undone.
        tbb::task_group_context context(tbb::task_group_context::isolated);
        tbb::parallel_for(0, workers, work, tbb::simple_partitioner(), context);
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
