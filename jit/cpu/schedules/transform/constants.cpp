#include "jit/cpu/schedules/transform/constants.hpp"

#include <list>
#include <mutex>

#include "jit/support/fork_safe_mutex.hpp"

namespace ingot::cpu::transforms {
namespace {

constexpr dim_t most_bytes = dim_t{256} << 20;
constexpr std::size_t most_entries = 64;

struct Entry {
  ConstantsKey key;
  std::shared_ptr<const Constants> constants;
  dim_t bytes;
};

// The last used first.
struct Cache {
  ForkSafeMutex mutex;
  std::list<Entry> entries;
};

Cache& cache() {
  static auto* const the_cache = new Cache;
  return *the_cache;
}

}  // namespace

std::shared_ptr<const Constants> find_constants(const ConstantsKey& key) {
  auto& [mutex, entries] = cache();
  const std::lock_guard lock(mutex);
  const auto found = std::ranges::find(entries, key, &Entry::key);
  if (found == entries.end()) return nullptr;
  entries.splice(entries.begin(), entries, found);
  return found->constants;
}

void keep_constants(const ConstantsKey& key, std::shared_ptr<const Constants> constants,
                    dim_t bytes) {
  dim_t room = std::min(most_bytes, memory_limit() / 8);
  std::list<Entry> outside;  // made and freed unlocked
  if (bytes <= room) outside.push_back({key, std::move(constants), bytes});
  auto& [mutex, entries] = cache();
  const std::lock_guard lock(mutex);
  if (std::ranges::count(entries, key, &Entry::key) == 0) entries.splice(entries.begin(), outside);
  std::size_t count = 0;
  const auto is_surplus = [&](const Entry& entry) {
    room -= entry.bytes;
    return room < 0 || ++count > most_entries;
  };
  outside.splice(outside.end(), entries, std::ranges::find_if(entries, is_surplus), entries.end());
}

}  // namespace ingot::cpu::transforms
