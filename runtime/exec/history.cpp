#include "runtime/exec/history.hpp"

#include <fmt/core.h>

#include <array>

#include "ingot/inspect.hpp"
#include "ingot/settings.hpp"
#include "jit/support/diagnostics.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/fork_safe_mutex.hpp"
#include "jit/support/integers.hpp"
#include "runtime/memory/usage.hpp"

namespace ingot {
namespace {

using exec::Clock;

constexpr dim_t remembered = 256;

struct Journal {
  struct Line {
    std::shared_ptr<const std::string> name;
    std::string_view executor;
    dim_t elements = 0;
    Clock::time_point start;
    Clock::duration duration{};
  };

  ForkSafeMutex mutex;
  std::array<Line, remembered> ring;
  dim_t launches = 0;
  Clock::time_point epoch;
};

Journal& journal() {
  static auto* const instance = new Journal;
  return *instance;
}

double seconds(Clock::duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace

void exec::record_launch(const std::shared_ptr<const std::string>& name, std::string_view executor,
                         dim_t elements, Clock::time_point start, Clock::duration duration) {
  if (log_level() >= 1) {
    log_line(1, fmt::format("{}: {} elements on {} in {:.3f} ms", *name, elements, executor,
                            seconds(duration) * 1e3));
  }
  Journal& all = journal();
  const std::lock_guard lock(all.mutex);
  if (all.launches == 0) all.epoch = start;
  Journal::Line& line = all.ring[as_size(all.launches++ % remembered)];
  line = {name, executor, elements, start, duration};
}

std::vector<LaunchRecord> history() {
  const DefaultFloatMode mode;
  Journal& all = journal();
  const std::lock_guard lock(all.mutex);
  std::vector<LaunchRecord> records;
  for (dim_t i = std::max<dim_t>(all.launches - remembered, 0); i < all.launches; ++i) {
    const Journal::Line& line = all.ring[as_size(i % remembered)];
    records.push_back({*line.name, std::string(line.executor), line.elements,
                       seconds(line.start - all.epoch), seconds(line.duration)});
  }
  return records;
}

Stats stats() {
  const std::lock_guard lock(journal().mutex);
  return {.launches = journal().launches,
          .compilations = compilation_count(),
          .llvm_compilations = llvm_compilation_count(),
          .cache_hits = cache_hit_count(),
          .live_bytes = memory::live_bytes(),
          .peak_bytes = memory::peak_bytes()};
}

void reset_peak_bytes() { memory::reset_peak(); }

}  // namespace ingot
