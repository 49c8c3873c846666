#include "jit/opencl/driver/table_cache.hpp"

#include <algorithm>

namespace ingot::opencl {
namespace {

// They are searched one by one.
constexpr std::size_t most_tables = 64;

}  // namespace

TableCache::Table TableCache::find(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  if (found == entries_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found);
  return found->table;
}

void TableCache::keep(std::string key, Table table, dim_t bytes, dim_t most_bytes) {
  if (bytes > most_bytes) return;
  const std::lock_guard lock(mutex_);
  entries_.push_front({std::move(key), std::move(table), bytes});
  for (bytes_ += bytes; bytes_ > most_bytes || entries_.size() > most_tables; entries_.pop_back())
    bytes_ -= entries_.back().bytes;
}

void TableCache::clear() {
  const std::lock_guard lock(mutex_);
  entries_.clear();
  bytes_ = 0;
}

}  // namespace ingot::opencl
