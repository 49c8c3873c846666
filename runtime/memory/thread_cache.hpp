// The last few small blocks that each thread has freed, so that threads which work on small arrays
// write to nothing that they share.
#pragma once

#include <array>
#include <mutex>

#include "jit/support/spin_lock.hpp"
#include "jit/support/thread_slots.hpp"

namespace ingot::memory {

/// A block that is kept for another array of exactly so many bytes. The pool counts it as taken.
struct IdleBlock {
  std::byte* start = nullptr;
  dim_t bytes = 0;
};

class ThreadCache {
 public:
  static constexpr dim_t largest_block = 32 << 10;

  /// Null if it has none.
  std::byte* take(dim_t bytes) {
    const std::lock_guard lock(mutex_);
    for (std::size_t i = count_; i-- > 0;) {
      if (blocks_[i].bytes == bytes) return remove(i).start;
    }
    return nullptr;
  }

  /// Gives the oldest block if it had to make room, and else none.
  IdleBlock put(IdleBlock block) {
    const std::lock_guard lock(mutex_);
    const IdleBlock oldest = count_ == blocks_.size() ? remove(0) : IdleBlock();
    blocks_[count_++] = block;
    bytes_.store(bytes() + block.bytes, std::memory_order_relaxed);
    return oldest;
  }

  /// Any block, if it has one. Other threads may call this too.
  IdleBlock pop() {
    const std::lock_guard lock(mutex_);
    return count_ > 0 ? remove(count_ - 1) : IdleBlock();
  }

  dim_t bytes() const { return bytes_.load(std::memory_order_relaxed); }

 private:
  IdleBlock remove(std::size_t place) {
    const IdleBlock block = blocks_[place];
    for (--count_; place < count_; ++place) blocks_[place] = blocks_[place + 1];
    bytes_.store(bytes() - block.bytes, std::memory_order_relaxed);
    return block;
  }

  ForkSafeSpinLock mutex_;
  std::array<IdleBlock, 16> blocks_;
  std::size_t count_ = 0;
  std::atomic<dim_t> bytes_{0};
};

using ThreadCaches = ThreadSlots<ThreadCache>;

}  // namespace ingot::memory
