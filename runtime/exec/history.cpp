#include "runtime/exec/history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "ingot/inspect.hpp"
#include "ingot/settings.hpp"
#include "jit/support/diagnostics.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/integers.hpp"
#include "jit/support/spin_lock.hpp"
#include "jit/support/thread_slots.hpp"
#include "runtime/device/timing.hpp"
#include "runtime/device/work.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/memory/usage.hpp"

namespace ingot {
namespace {

using exec::Clock;

constexpr dim_t remembered = 256;

// One thread's launches.
struct Journal {
  struct Line {
    std::shared_ptr<const std::string> name;
    std::string_view executor;
    dim_t elements = 0;
    Clock::time_point start;
    Clock::duration duration{};
    // Never before an earlier line's.
    Clock::time_point end;
    double device_seconds = 0;
  };

  ForkSafeSpinLock mutex;
  std::array<Line, remembered> ring;
  dim_t launches = 0;
  Clock::time_point latest_end;
};

using Journals = ThreadSlots<Journal>;

// The start of the first launch.
constinit std::atomic<Clock::time_point> epoch{};
constinit std::atomic<dim_t> plans{0};

double seconds(Clock::duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace

void exec::record_launch(const std::shared_ptr<const std::string>& name, std::string_view executor,
                         dim_t elements, Clock::time_point start, Clock::duration duration,
                         dim_t sharers) {
  if (log_level() >= 1) {
    log_line(1, fmt::format("{}: {} elements on {} in {:.3f} ms", *name, elements, executor,
                            seconds(duration) * 1e3));
  }
  Journal* const own = Journals::own();
  if (own == nullptr) return;
  if (start == Clock::time_point()) start = std::max(own->latest_end, epoch.load());
  if (Clock::time_point none; epoch.load() == none) epoch.compare_exchange_strong(none, start);
  const std::lock_guard lock(own->mutex);
  Journal::Line& line = own->ring[as_size(own->launches++ % remembered)];
  if (line.name != name) line.name = name;
  line.executor = executor;
  line.elements = elements;
  line.start = start;
  line.duration = duration;
  line.device_seconds = device_seconds_since(start, sharers > 1);
  if (sharers > 1) line.device_seconds /= static_cast<double>(sharers);
  line.end = own->latest_end = std::max(own->latest_end, start + duration);
}

void exec::record_plan() { ++plans; }

std::vector<LaunchRecord> history() {
  const DefaultFloatMode mode;
  std::vector<Journal::Line> lines;
  Journals::each([&](Journal& each) {
    const std::lock_guard lock(each.mutex);
    for (dim_t i = std::max<dim_t>(each.launches - remembered, 0); i < each.launches; ++i)
      lines.push_back(each.ring[as_size(i % remembered)]);
  });
  std::ranges::stable_sort(lines, {}, &Journal::Line::end);
  std::vector<LaunchRecord> records;
  for (const Journal::Line& line :
       std::span(lines).last(std::min(lines.size(), as_size(remembered)))) {
    records.push_back({*line.name, std::string(line.executor), line.elements,
                       seconds(line.start - epoch.load()), seconds(line.duration),
                       line.device_seconds});
  }
  return records;
}

Stats stats() {
  const DefaultFloatMode mode;
  dim_t launches = 0;
  Journals::each([&](Journal& each) {
    const std::lock_guard lock(each.mutex);
    launches += each.launches;
  });
  memory::drain_caches();
  return {.launches = launches,
          .compilations = compilation_count(),
          .llvm_compilations = llvm_compilation_count(),
          .cache_hits = cache_hit_count(),
          .live_bytes = memory::live_bytes(),
          .peak_bytes = memory::peak_bytes(),
          .plans = plans,
          .work = counted_work()};
}

void reset_peak_bytes() {
  memory::drain_caches();
  memory::reset_peak();
}

}  // namespace ingot
