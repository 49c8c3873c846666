// The traces of a compiled function, and how a call finds its own.
#include "ingot/compile.hpp"

#include <algorithm>
#include <list>

#include "jit/support/float_mode.hpp"
#include "jit/support/fork_safe_mutex.hpp"
#include "jit/support/setting.hpp"
#include "jit/support/thread_slots.hpp"
#include "runtime/tracing/compiled_call.hpp"

namespace ingot::detail {
namespace {

using tracing::Given;
using tracing::PreparedCall;
using tracing::TracedFunction;
using TracedPtr = std::shared_ptr<const TracedFunction>;

constexpr std::size_t most_traces = 128;
constexpr std::size_t most_idle_calls = 32;
constexpr std::size_t thread_seats = 64;

// It guards the lists of every compiled function, which a loop with one signature does not touch.
ForkSafeMutex& lists_mutex() {
  static auto* const mutex = new ForkSafeMutex;
  return *mutex;
}

// No two living threads have the same, and they are as low as can be.
struct ThreadNumber {
  static inline constinit std::atomic<std::size_t> count{0};

  std::size_t number = count++;
};

// Moves the first that matches to the front.
template <class T, class Matches>
T* find_recent(std::list<T>& list, Matches matches) {
  const auto found = std::ranges::find_if(list, matches);
  if (found == list.end()) return nullptr;
  list.splice(list.begin(), list, found);
  return &list.front();
}

template <class T>
void add_recent(std::list<T>& list, T item, std::size_t most) {
  std::list<T> outside;  // built and destroyed unlocked, since that takes memory's locks
  outside.push_back(std::move(item));
  const std::lock_guard lock(lists_mutex());
  list.splice(list.begin(), outside);
  if (list.size() > most) outside.splice(outside.begin(), list, std::prev(list.end()));
}

}  // namespace

class Traces {
 public:
  explicit Traces(std::shared_ptr<void> function) : function_(std::move(function)) {}

  void call(const Call& call) {
    const Given given(call);
    const ThreadNumber* const thread = ThreadSlots<ThreadNumber>::own();
    Seat* const seat =
        thread != nullptr && thread->number < thread_seats ? &seats_[thread->number] : nullptr;
    std::unique_ptr<PreparedCall> prepared = seat != nullptr ? std::move(seat->latest) : nullptr;
    TracedPtr found;
    if (prepared == nullptr || !prepared->traced->serves(given)) found = trace_for(call, given);
    const TracedPtr& traced = found != nullptr ? found : prepared->traced;
    const TracedFunction& function = *traced;
    if (call.is_lazy || !can_run_at_once(function, given)) {
      call_lazily(function, given, call);
    } else {
      const std::uint64_t donated = donated_arrays(given);
      if (found != nullptr || prepared->donations != donated) exchange(prepared, traced, donated);
      if (!prepared->run(given, call)) {
        found = prepared->traced;
        prepared = nullptr;
        call_lazily(function, given, call);
      }
    }
    function.advance_generators(given);
    if (seat != nullptr) {
      seat->latest = std::move(prepared);
    } else if (prepared != nullptr) {
      add_recent(idle_, std::move(prepared), most_idle_calls);
    }
  }

 private:
  // What a thread called last.
  struct alignas(64) Seat {
    std::unique_ptr<PreparedCall> latest;
  };

  // The user's function runs on one thread at a time, and may call itself for other shapes.
  struct Tracing {
    int generation = fork_generation();
    std::recursive_mutex mutex;
  };

  TracedPtr known_trace(const Given& given) {
    const std::lock_guard lock(lists_mutex());
    const TracedPtr* const found =
        find_recent(traces_, [&](const TracedPtr& each) { return each->serves(given); });
    return found != nullptr ? *found : nullptr;
  }

  std::shared_ptr<Tracing> tracing() {
    const std::lock_guard lock(lists_mutex());
    // A child of `fork` lacks the thread that may hold the old one.
    if (tracing_ == nullptr || tracing_->generation != fork_generation())
      tracing_ = std::make_shared<Tracing>();
    return tracing_;
  }

  TracedPtr trace_for(const Call& call, const Given& given) {
    if (TracedPtr known = known_trace(given)) return known;
    require_valid_settings();
    const std::shared_ptr<Tracing> turn = tracing();
    const std::lock_guard lock(turn->mutex);
    if (TracedPtr known = known_trace(given)) return known;
    auto fresh = std::make_shared<const TracedFunction>(function_.get(), call, given);
    fresh->serves(given);  // which passes its guards on to a trace around this call
    add_recent(traces_, TracedPtr(fresh), most_traces);
    return fresh;
  }

  void exchange(std::unique_ptr<PreparedCall>& prepared, TracedPtr traced, std::uint64_t donated) {
    if (prepared != nullptr) add_recent(idle_, std::move(prepared), most_idle_calls);
    {
      const std::lock_guard lock(lists_mutex());
      const auto matches = [&](const std::unique_ptr<PreparedCall>& each) {
        return each->traced == traced && each->donations == donated;
      };
      if (auto* const idle = find_recent(idle_, matches)) {
        prepared = std::move(*idle);
        idle_.pop_front();
        return;
      }
    }
    const DefaultFloatMode mode;
    prepared = std::make_unique<PreparedCall>(std::move(traced), donated);
  }

  std::shared_ptr<void> function_;
  std::array<Seat, thread_seats> seats_;
  // The one used last comes first.
  std::list<TracedPtr> traces_;
  std::list<std::unique_ptr<PreparedCall>> idle_;
  std::shared_ptr<Tracing> tracing_;
};

std::shared_ptr<Traces> make_traces(std::shared_ptr<void> function) {
  return std::make_shared<Traces>(std::move(function));
}

void call(Traces& traces, const Call& call) try {
  traces.call(call);
} catch (const std::bad_alloc&) {
  throw ResourceError("compile: the system has no memory left; free some arrays");
}

}  // namespace ingot::detail
