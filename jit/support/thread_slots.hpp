// State that each thread writes alone, so that threads do not queue, and that any may read.
#pragma once

#include <atomic>

#include "jit/support/per_thread.hpp"

namespace ingot {

/// A T for each thread. None is ever destroyed: a thread that ends leaves its own to a later one.
template <class T>
class ThreadSlots {
 public:
  /// Null if the system cannot make one.
  static T* own() noexcept {
    Lease* const lease = per_thread<Lease>();
    if (lease != nullptr && lease->slot == nullptr) [[unlikely]]
      lease->slot = take();
    return lease != nullptr && lease->slot != nullptr ? &lease->slot->value : nullptr;
  }

  template <class Visit>
  static void each(Visit visit) {
    for (Slot* slot = newest_; slot != nullptr; slot = slot->older) visit(slot->value);
  }

 private:
  struct alignas(64) Slot {
    T value;
    std::atomic<bool> is_taken{true};
    Slot* older = nullptr;
  };

  struct Lease {
    ~Lease() {
      if (slot != nullptr) slot->is_taken = false;
    }

    Slot* slot = nullptr;
  };

  [[gnu::noinline]] static Slot* take() noexcept try {
    for (Slot* slot = newest_; slot != nullptr; slot = slot->older) {
      if (!slot->is_taken.exchange(true)) return slot;
    }
    auto* const fresh = new Slot;
    while (!newest_.compare_exchange_weak(fresh->older, fresh)) {
    }
    return fresh;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }

  static inline constinit std::atomic<Slot*> newest_{nullptr};
};

}  // namespace ingot
