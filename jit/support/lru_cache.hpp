// A bounded, thread-safe map from byte strings to shared values.
#pragma once

#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "jit/support/fork_safe_mutex.hpp"

namespace ingot {

/// Forgets the least recently used entry when full. Lives as long as the process.
template <class T>
class LruCache {
 public:
  explicit LruCache(std::size_t capacity) : capacity_(capacity) {}

  /// Null on a miss.
  std::shared_ptr<T> get(std::string_view key) {
    const std::lock_guard lock(mutex_);
    return find(key);
  }

  /// The value for `key`, from `make()` on a miss. `make` runs unlocked, so it may use any cache.
  template <class Make>
  std::shared_ptr<T> get(std::string_view key, Make make) {
    if (auto found = get(key)) return found;
    std::list<Entry> outside;  // built and destroyed unlocked
    outside.push_back({std::string(key), make()});
    const std::lock_guard lock(mutex_);
    if (auto found = find(key)) return found;
    index_.emplace(outside.front().key, outside.begin());
    entries_.splice(entries_.begin(), outside);
    if (entries_.size() > capacity_) {
      index_.erase(entries_.back().key);
      outside.splice(outside.begin(), entries_, std::prev(entries_.end()));
    }
    return entries_.front().value;
  }

  void put(std::string_view key, std::shared_ptr<T> value) {
    get(key, [&] { return value; });
    const std::lock_guard lock(mutex_);
    // The old value is destroyed after unlocking.
    if (find(key)) entries_.front().value.swap(value);
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<T> value;
  };

  std::shared_ptr<T> find(std::string_view key) {
    // A loop asks for the same entry again and again, and comparing is cheaper than hashing.
    if (!entries_.empty() && entries_.front().key == key) return entries_.front().value;
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  std::size_t capacity_;
  ForkSafeMutex mutex_;
  std::list<Entry> entries_;
  std::unordered_map<std::string_view, typename std::list<Entry>::iterator> index_;
};

}  // namespace ingot
