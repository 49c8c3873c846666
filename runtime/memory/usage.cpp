#include "runtime/memory/usage.hpp"

#include <atomic>

#include "runtime/memory/thread_cache.hpp"

namespace ingot::memory {
namespace {

constinit std::atomic<dim_t> live{0};
constinit std::atomic<dim_t> peak{0};

}  // namespace

void account(dim_t bytes) noexcept {
  const dim_t with_idle = bytes != 0 ? live += bytes : live.load();
  if (bytes < 0 || with_idle <= peak) return;
  const ThreadCache* const cache = ThreadCaches::own();
  const dim_t now = with_idle - (cache != nullptr ? cache->bytes() : 0);
  dim_t highest = peak;
  while (now > highest && !peak.compare_exchange_weak(highest, now)) {
  }
}

dim_t live_bytes() { return live; }
dim_t peak_bytes() { return peak; }
void reset_peak() { peak = live.load(); }

}  // namespace ingot::memory
