// The traces of one compiled function, and the prepared calls that no thread is using.
#pragma once

#include <list>
#include <mutex>
#include <unordered_map>

#include "runtime/tracing/compiled_call.hpp"

namespace ingot::tracing {

using TracedPtr = std::shared_ptr<const TracedFunction>;

/// Any threads may use it at once. It forgets the trace that was used longest ago.
class TraceCache {
 public:
  /// Null if none serves the call.
  TracedPtr find(Given& given);
  void add(TracedPtr traced);

  /// Null if it has none for these donations.
  std::unique_ptr<PreparedCall> take(const TracedPtr& traced, std::uint64_t donated);
  void put(std::unique_ptr<PreparedCall> prepared);

  /// Held while the user's function runs, which may call itself for other shapes.
  std::shared_ptr<std::recursive_mutex> tracing_lock();

 private:
  struct Entry {
    TracedPtr traced;
    std::list<std::unique_ptr<PreparedCall>> idle;
  };

  template <class Matches>
  Entry* find(std::span<const dim_t> signature, Matches matches);

  // The one used last comes first.
  std::list<Entry> entries_;
  std::unordered_multimap<std::size_t, std::list<Entry>::iterator> by_signature_;
  std::shared_ptr<std::recursive_mutex> tracing_lock_;
  int generation_ = 0;
};

}  // namespace ingot::tracing
