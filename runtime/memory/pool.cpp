#include "runtime/memory/pool.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "ingot/error.hpp"
#include "ingot/settings.hpp"
#include "jit/support/bytes_text.hpp"
#include "jit/support/fork_safe_mutex.hpp"
#include "jit/support/integers.hpp"
#include "jit/support/machine_memory.hpp"
#include "runtime/memory/thread_cache.hpp"
#include "runtime/memory/usage.hpp"

namespace ingot::memory {
namespace {

constexpr dim_t cache_line = 64;
constexpr dim_t huge_page = dim_t{2} << 20;
constexpr std::size_t most_spare_blocks = 64;
constexpr dim_t most_spare_bytes = dim_t{2} << 30;
// Asking the system what is free takes tens of microseconds.
constexpr dim_t least_checked_bytes = dim_t{64} << 20;

struct Block {
  std::byte* start = nullptr;
  dim_t bytes = 0;
};

// Sixteen classes per power of two, so at most a sixteenth is unused, and that is never touched.
dim_t size_class(dim_t bytes) {
  const dim_t step = floor_power_of_two(bytes) / 16;
  return round_up(std::max(bytes, cache_line),
                  std::max(step, bytes >= huge_page ? huge_page : cache_line));
}

[[noreturn]] void refuse(dim_t bytes, std::string_view reason) {
  throw ResourceError(fmt::format("cannot allocate {} of memory: {}", bytes_text(bytes), reason));
}

Block map_block(dim_t bytes) {
  if (bytes < huge_page)
    return {static_cast<std::byte*>(std::aligned_alloc(cache_line, as_size(bytes))), bytes};
  void* const mapped = mmap(nullptr, as_size(bytes + huge_page), PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return {};
  const auto address = reinterpret_cast<std::intptr_t>(mapped);
  const dim_t slack = round_up(address, huge_page) - address;
  std::byte* const start = static_cast<std::byte*>(mapped) + slack;
  if (slack > 0) munmap(mapped, as_size(slack));
  munmap(start + bytes, as_size(huge_page - slack));
  madvise(start, as_size(bytes), MADV_HUGEPAGE);
  return {start, bytes};
}

void unmap_block(Block block) {
  if (block.bytes < huge_page) {
    std::free(block.start);
  } else {
    munmap(block.start, as_size(block.bytes));
  }
}

// The mutex guards only the counts and the list of spares. Every call to the system is made without
// it, since unmapping a large block takes milliseconds.
class Pool {
 public:
  Pool() { spares_.reserve(most_spare_blocks + 1); }

  dim_t used() const { return used_.load(std::memory_order_relaxed); }

  [[gnu::noinline]] Block take(dim_t bytes) {
    const dim_t limit = memory_limit();
    std::unique_lock lock(mutex_);
    const dim_t before = used();
    if (bytes > limit - before) {
      lock.unlock();
      refuse(bytes, fmt::format("the limit (INGOT_MEMORY_LIMIT, or the machine's memory) is {}, "
                                "and arrays already take {}; free some, or raise the limit",
                                bytes_text(limit), bytes_text(before)));
    }
    // Counted before the block exists, so that threads cannot pass the limit together.
    used_.store(before + bytes, std::memory_order_relaxed);
    spare_allowance_ = std::min(limit / 4, most_spare_bytes);
    const dim_t wanted = size_class(bytes);
    if (const Block block = reuse(wanted); block.start != nullptr) return block;
    trim(limit - before - wanted, std::move(lock));
    try {
      return fresh(wanted, bytes);
    } catch (...) {
      const std::lock_guard again(mutex_);
      used_.store(used() - bytes, std::memory_order_relaxed);
      throw;
    }
  }

  void give_back(Block block, dim_t bytes) noexcept {
    std::unique_lock lock(mutex_);
    used_.store(used() - bytes, std::memory_order_relaxed);
    if (block.bytes > spare_allowance_) {
      lock.unlock();
      return unmap_block(block);
    }
    // Never allocates: `trim` removes the one spare too many before it first unlocks.
    spares_.push_back(block);
    spare_bytes_ += block.bytes;
    trim(spare_allowance_, std::move(lock));
  }

 private:
  // The newest first, as it is the likeliest to be in cache. Needs the mutex.
  Block reuse(dim_t bytes) {
    const auto found = std::ranges::find(spares_.rbegin(), spares_.rend(), bytes, &Block::bytes);
    if (found == spares_.rend()) return {};
    const Block block = *found;
    spares_.erase(std::next(found).base());
    spare_bytes_ -= bytes;
    return block;
  }

  Block fresh(dim_t bytes, dim_t touched) {
    if (touched >= least_checked_bytes && touched > available_memory()) {
      trim(0, std::unique_lock(mutex_));
      require_available(touched);
    }
    Block block = map_block(bytes);
    if (block.start != nullptr) return block;
    trim(0, std::unique_lock(mutex_));
    block = map_block(bytes);
    if (block.start == nullptr)
      refuse(touched, "the system refused; free other arrays, or set a lower INGOT_MEMORY_LIMIT");
    return block;
  }

  // Frees the oldest spares until the rest fit `allowance`, and releases the lock.
  void trim(dim_t allowance, std::unique_lock<ForkSafeMutex> lock) noexcept {
    while (!spares_.empty() && (spare_bytes_ > allowance || spares_.size() > most_spare_blocks)) {
      const Block oldest = spares_.front();
      spares_.erase(spares_.begin());
      spare_bytes_ -= oldest.bytes;
      lock.unlock();
      unmap_block(oldest);
      lock.lock();
    }
  }

  ForkSafeMutex mutex_;
  std::vector<Block> spares_;
  dim_t spare_bytes_ = 0;
  dim_t spare_allowance_ = 0;
  std::atomic<dim_t> used_ = 0;  // written under the mutex
};

Pool& pool() {
  static auto* const instance = new Pool;
  return *instance;
}

void give_back(IdleBlock block) noexcept {
  if (block.start == nullptr) return;
  account(-block.bytes);
  pool().give_back({block.start, size_class(block.bytes)}, block.bytes);
}

// What other threads have idle counts against the limit, so it must be a negligible part of that.
ThreadCache* cache_for(dim_t bytes) {
  return bytes <= ThreadCache::largest_block && bytes <= memory_limit() >> 14 ? ThreadCaches::own()
                                                                              : nullptr;
}

class PooledMemory final : public jit::Memory {
 public:
  explicit PooledMemory(dim_t bytes) : PooledMemory(bytes, cache_for(bytes)) {}
  ~PooledMemory() override {
    ThreadCache* const cache = is_small_ ? ThreadCaches::own() : nullptr;
    give_back(cache != nullptr ? cache->put({host(), bytes()}) : IdleBlock{host(), bytes()});
  }

 private:
  PooledMemory(dim_t bytes, ThreadCache* cache)
      : Memory(take(bytes, cache), bytes), is_small_(cache != nullptr) {}

  static std::byte* take(dim_t bytes, ThreadCache* cache) {
    std::byte* start = cache != nullptr ? cache->take(bytes) : nullptr;
    const dim_t added = start == nullptr ? bytes : 0;
    if (start == nullptr) {
      if (bytes > memory_limit() - pool().used()) drain_caches();
      start = pool().take(bytes).start;
    }
    account(added);
    return start;
  }

  bool is_small_;
};

}  // namespace

[[gnu::flatten]] std::shared_ptr<jit::Memory> allocate(dim_t bytes) {
  return std::make_shared<PooledMemory>(bytes);
}

dim_t used() { return pool().used(); }

void drain_caches() {
  ThreadCaches::each([](ThreadCache& cache) {
    for (IdleBlock block = cache.pop(); block.start != nullptr; block = cache.pop())
      give_back(block);
  });
}

void require_available(dim_t bytes) {
  if (bytes < least_checked_bytes) return;
  if (const dim_t available = available_memory(); bytes > available) {
    refuse(bytes,
           fmt::format("the machine has only {} available; work on slices, or free other memory",
                       bytes_text(available)));
  }
}

}  // namespace ingot::memory
