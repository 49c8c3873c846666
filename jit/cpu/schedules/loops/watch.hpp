// Lets a watcher stop all the threads of one run.
#pragma once

#include <atomic>

#include "jit/kernel/backend.hpp"

namespace ingot::cpu {

class Watch {
 public:
  explicit Watch(jit::Watcher* watcher) : watcher_(watcher) {}

  /// Throws what the watcher does. From then on it is false on every thread.
  bool goes_on() {
    if (watcher_ == nullptr) return true;
    if (has_ended_.load(std::memory_order_relaxed)) return false;
    try {
      watcher_->poll();
    } catch (...) {
      has_ended_ = true;
      throw;
    }
    return true;
  }

 private:
  jit::Watcher* watcher_;
  std::atomic<bool> has_ended_{false};
};

}  // namespace ingot::cpu
