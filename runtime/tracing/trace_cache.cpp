#include "runtime/tracing/trace_cache.hpp"

#include <algorithm>

#include "jit/support/fork_safe_mutex.hpp"

namespace ingot::tracing {
namespace {

constexpr std::size_t most_traces = 1024;
constexpr std::size_t most_idle_calls = 8;

// It guards every cache, which a loop with one signature does not touch. What is dropped is
// destroyed after unlocking, since that frees memory.
ForkSafeMutex& caches_mutex() {
  static auto* const mutex = new ForkSafeMutex;
  return *mutex;
}

std::size_t hash_of(std::span<const dim_t> signature) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(signature.data()), signature.size_bytes()});
}

}  // namespace

template <class Matches>
TraceCache::Entry* TraceCache::find(std::span<const dim_t> signature, Matches matches) {
  for (auto [each, end] = by_signature_.equal_range(hash_of(signature)); each != end; ++each) {
    if (!matches(each->second->traced)) continue;
    entries_.splice(entries_.begin(), entries_, each->second);
    return &entries_.front();
  }
  return nullptr;
}

TracedPtr TraceCache::find(Given& given) {
  const std::lock_guard lock(caches_mutex());
  const Entry* const entry =
      find(given.signature, [&](const TracedPtr& each) { return each->serves(given); });
  return entry != nullptr ? entry->traced : nullptr;
}

void TraceCache::add(TracedPtr traced) {
  std::list<Entry> outside;
  outside.push_back({std::move(traced)});
  const std::lock_guard lock(caches_mutex());
  by_signature_.emplace(hash_of(outside.front().traced->signature), outside.begin());
  entries_.splice(entries_.begin(), outside);
  if (entries_.size() <= most_traces) return;
  const auto oldest = std::prev(entries_.end());
  auto listed = by_signature_.equal_range(hash_of(oldest->traced->signature)).first;
  while (listed->second != oldest) ++listed;
  by_signature_.erase(listed);
  outside.splice(outside.begin(), entries_, oldest);
}

std::unique_ptr<PreparedCall> TraceCache::take(const TracedPtr& traced, std::uint64_t donated) {
  const std::lock_guard lock(caches_mutex());
  Entry* const entry =
      find(traced->signature, [&](const TracedPtr& each) { return each == traced; });
  if (entry == nullptr) return nullptr;
  const auto idle = std::ranges::find(entry->idle, donated, &PreparedCall::donations);
  if (idle == entry->idle.end()) return nullptr;
  std::unique_ptr<PreparedCall> prepared = std::move(*idle);
  entry->idle.erase(idle);
  return prepared;
}

void TraceCache::put(std::unique_ptr<PreparedCall> prepared) {
  prepared->release_memory();
  const TracedPtr& traced = prepared->traced;
  std::list<std::unique_ptr<PreparedCall>> outside;
  outside.push_back(std::move(prepared));
  const std::lock_guard lock(caches_mutex());
  Entry* const entry =
      find(traced->signature, [&](const TracedPtr& each) { return each == traced; });
  if (entry == nullptr) return;
  entry->idle.splice(entry->idle.begin(), outside);
  if (entry->idle.size() > most_idle_calls)
    outside.splice(outside.begin(), entry->idle, std::prev(entry->idle.end()));
}

std::shared_ptr<std::recursive_mutex> TraceCache::tracing_lock() {
  const std::lock_guard lock(caches_mutex());
  // A child of `fork` lacks the thread that may hold the old one.
  if (tracing_lock_ == nullptr || generation_ != fork_generation())
    tracing_lock_ = std::make_shared<std::recursive_mutex>();
  generation_ = fork_generation();
  return tracing_lock_;
}

}  // namespace ingot::tracing
