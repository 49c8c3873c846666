#include "runtime/device/timing.hpp"

#include <vector>

#include "jit/support/thread_slots.hpp"

namespace ingot {
namespace {

struct TimedCommand {
  std::chrono::steady_clock::time_point end;
  double seconds;
};

using TimedCommands = std::vector<TimedCommand>;

// Spares the launches of other programs the search for their thread's list.
constinit std::atomic<bool> has_timed{false};

}  // namespace

void record_device_time(double seconds) {
  has_timed = true;
  if (TimedCommands* const own = ThreadSlots<TimedCommands>::own())
    own->push_back({std::chrono::steady_clock::now(), seconds});
}

double device_seconds_since(std::chrono::steady_clock::time_point start, bool keep) {
  TimedCommands* const own = has_timed ? ThreadSlots<TimedCommands>::own() : nullptr;
  if (own == nullptr) return 0;
  std::erase_if(*own, [&](const TimedCommand& each) { return each.end <= start; });
  double total = 0;
  for (const TimedCommand& each : *own) total += each.seconds;
  if (!keep) own->clear();
  return total;
}

}  // namespace ingot
