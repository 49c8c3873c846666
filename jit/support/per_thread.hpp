// A value for each thread that is destroyed with the thread.
#pragma once

#include <pthread.h>

#include <memory>
#include <new>
#include <optional>

namespace ingot {

/// This thread's T, or null if the system cannot make one.
///
/// Not a thread_local: registering its destructor takes the dynamic loader's lock, which the thread
/// that waits for this one holds if it is running a plug-in's static initialisers.
template <class T>
T* per_thread() {
  static const auto key = []() -> std::optional<pthread_key_t> {
    pthread_key_t made{};
    const auto destroy = [](void* kept) { delete static_cast<T*>(kept); };
    return pthread_key_create(&made, destroy) == 0 ? std::optional(made) : std::nullopt;
  }();
  if (!key) return nullptr;
  if (void* const kept = pthread_getspecific(*key)) return static_cast<T*>(kept);
  std::unique_ptr<T> fresh(new (std::nothrow) T);
  return pthread_setspecific(*key, fresh.get()) == 0 ? fresh.release() : nullptr;
}

}  // namespace ingot
