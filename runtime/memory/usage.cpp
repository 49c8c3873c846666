#include "runtime/memory/usage.hpp"

#include <atomic>

namespace ingot::memory {
namespace {

constinit std::atomic<dim_t> live{0};
constinit std::atomic<dim_t> peak{0};

}  // namespace

void account(dim_t bytes) noexcept {
  const dim_t now = live += bytes;
  dim_t highest = peak;
  while (now > highest && !peak.compare_exchange_weak(highest, now)) {
  }
}

dim_t live_bytes() { return live; }
dim_t peak_bytes() { return peak; }
void reset_peak() { peak = live.load(); }

}  // namespace ingot::memory
