// How a call of a compiled function finds its trace, and the way in which it runs.
#include "ingot/compile.hpp"

#include "jit/support/check.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/setting.hpp"
#include "jit/support/thread_slots.hpp"
#include "runtime/tracing/trace_cache.hpp"

namespace ingot::detail {
namespace {

using tracing::Given;
using tracing::PreparedCall;
using tracing::TracedFunction;
using tracing::TracedPtr;

// No two living threads have the same, and they are as low as can be.
struct ThreadNumber {
  static inline constinit std::atomic<std::size_t> count{0};

  std::size_t number = count++;
};

}  // namespace

class Traces {
 public:
  explicit Traces(std::shared_ptr<void> function) : function_(std::move(function)) {}

  void call(const Call& call) {
    Given given(call);
    const ThreadNumber* const thread = ThreadSlots<ThreadNumber>::own();
    Latest* const latest =
        thread != nullptr && thread->number < latest_.size() ? &latest_[thread->number] : nullptr;
    std::unique_ptr<PreparedCall> prepared = latest != nullptr ? std::move(latest->call) : nullptr;
    const bool is_same = prepared != nullptr && prepared->traced->serves(given);
    const TracedPtr other = is_same ? nullptr : trace_for(call, given);
    const TracedFunction& traced = is_same ? *prepared->traced : *other;
    bool is_done = false;
    if (!call.is_lazy && can_run_at_once(traced, given)) {
      const std::uint64_t donated = donated_arrays(given);
      if (!is_same || prepared->donations != donated)
        replace(prepared, is_same ? prepared->traced : other, donated);
      is_done = prepared->run(given, call);
    }
    if (!is_done) call_lazily(traced, given, call);
    traced.advance_generators(given);
    if (latest != nullptr) {
      latest->call = std::move(prepared);
    } else if (prepared != nullptr) {
      cache_.put(std::move(prepared));
    }
  }

 private:
  // What a thread called last, which it finds without a lock.
  struct alignas(64) Latest {
    std::unique_ptr<PreparedCall> call;
  };

  TracedPtr trace_for(const Call& call, Given& given) {
    if (TracedPtr known = cache_.find(given)) return known;
    require_valid_settings();
    const auto turn = cache_.tracing_lock();
    const std::lock_guard lock(*turn);
    if (TracedPtr known = cache_.find(given)) return known;
    auto fresh = std::make_shared<const TracedFunction>(function_.get(), call, given);
    // This derives its numbers, and passes its guards on to a trace around this call.
    check(fresh->serves(given), "a trace does not serve its own call");
    cache_.add(fresh);
    return fresh;
  }

  void replace(std::unique_ptr<PreparedCall>& prepared, TracedPtr traced, std::uint64_t donated) {
    if (prepared != nullptr) cache_.put(std::move(prepared));
    prepared = cache_.take(traced, donated);
    if (prepared != nullptr) return;
    const DefaultFloatMode mode;
    prepared = std::make_unique<PreparedCall>(std::move(traced), donated);
  }

  std::array<Latest, 64> latest_;
  std::shared_ptr<void> function_;
  tracing::TraceCache cache_;
};

Scalar derive_number(Derivation derivation, Scalar a, Scalar b) {
  return graph::Trace::derive(derivation, a, b);
}

void pin_number(Scalar number) {
  if (Internals::symbol(number) != 0) graph::Trace::running(number);
  graph::note_pinned(number);
}

std::shared_ptr<Traces> make_traces(std::shared_ptr<void> function) {
  return std::make_shared<Traces>(std::move(function));
}

void call(Traces& traces, const Call& call) try {
  traces.call(call);
} catch (const std::bad_alloc&) {
  throw ResourceError("compile: the system has no memory left; free some arrays");
}

}  // namespace ingot::detail
