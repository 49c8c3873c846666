#include "runtime/device/work.hpp"

#include "jit/support/thread_slots.hpp"

namespace ingot {
namespace {

struct Work {
  std::atomic<double> instructions{0};
};

}  // namespace

void count_work(const jit::Kernel& kernel, dim_t elements) {
  count_work(work_per_element(kernel) * static_cast<double>(elements));
}

void count_work(double instructions) {
  constexpr auto relaxed = std::memory_order_relaxed;
  if (Work* const own = ThreadSlots<Work>::own()) {
    own->instructions.store(own->instructions.load(relaxed) + instructions, relaxed);
  }
}

double counted_work() {
  double all = 0;
  ThreadSlots<Work>::each([&](const Work& work) { all += work.instructions; });
  return all;
}

}  // namespace ingot
