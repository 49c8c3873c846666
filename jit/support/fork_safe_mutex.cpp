#include "jit/support/fork_safe_mutex.hpp"

#include <pthread.h>

#include <vector>

#include "jit/support/spin_lock.hpp"

namespace ingot {
namespace {

struct Registry {
  std::mutex guard;
  std::vector<std::mutex*> mutexes;
  std::vector<ForkSafeSpinLock*> spin_locks;
  int generation = 0;
};

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

void lock_all() {
  registry().guard.lock();
  for (std::mutex* mutex : registry().mutexes) mutex->lock();
  for (ForkSafeSpinLock* lock : registry().spin_locks) lock->lock();
}

void unlock_all() {
  for (ForkSafeSpinLock* lock : registry().spin_locks) lock->unlock();
  for (std::mutex* mutex : registry().mutexes) mutex->unlock();
  registry().guard.unlock();
}

void enter_child() {
  ++registry().generation;
  unlock_all();
}

[[maybe_unused]] const int registered = pthread_atfork(lock_all, unlock_all, enter_child);

}  // namespace

ForkSafeMutex::ForkSafeMutex() {
  const std::lock_guard lock(registry().guard);
  registry().mutexes.push_back(this);
}

ForkSafeSpinLock::ForkSafeSpinLock() {
  const std::lock_guard lock(registry().guard);
  registry().spin_locks.push_back(this);
}

int fork_generation() { return registry().generation; }

}  // namespace ingot
