// A lock for what one thread uses all the time and others only now and then. It takes one atomic
// instruction and no call, which matters to evaluations of a few hundred nanoseconds.
#pragma once

#include <atomic>
#include <thread>

namespace ingot {

/// `fork` takes every one of these, after the mutexes. They must live as long as the process, and a
/// thread that holds one may take no other lock.
class ForkSafeSpinLock {
 public:
  ForkSafeSpinLock();

  void lock() {
    while (is_taken_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
  }
  void unlock() { is_taken_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> is_taken_{false};
};

}  // namespace ingot
