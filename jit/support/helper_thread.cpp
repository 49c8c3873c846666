#include "jit/support/helper_thread.hpp"

#include <pthread.h>

#include <csignal>
#include <exception>
#include <list>
#include <system_error>

#include "ingot/error.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/fork_safe_mutex.hpp"

namespace ingot {
namespace {

constexpr std::size_t stack_bytes = std::size_t{16} << 20;

pthread_t start_thread(void* (*body)(void*), void* argument) {
  sigset_t all;
  sigfillset(&all);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_attr_setsigmask_np(&attributes, &all);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, body, argument);
  pthread_attr_destroy(&attributes);
  if (error != 0) {
    throw ResourceError("cannot start a thread: " + std::generic_category().message(error));
  }
  return thread;
}

std::exception_ptr attempt(const std::function<void()>& chore) {
  const DefaultFloatMode mode;
  try {
    chore();
  } catch (...) {
    return std::current_exception();
  }
  return nullptr;
}

struct Queue {
  ForkSafeMutex mutex;
  std::list<std::function<void()>> chores;
  int served_in = -1;  // the fork generation of the thread that works on it, if there is one
};

Queue& queue() {
  static auto* const instance = new Queue;
  return *instance;
}

constinit thread_local bool serves_queue = false;

void* serve_queue(void* /*unused*/) {
  serves_queue = true;
  pthread_setname_np(pthread_self(), "ingot");
  for (;;) {
    std::list<std::function<void()>> taken;
    {
      const std::lock_guard lock(queue().mutex);
      if (queue().chores.empty()) {
        queue().served_in = -1;
        return nullptr;
      }
      taken.splice(taken.end(), queue().chores, queue().chores.begin());
    }
    attempt(taken.front());
  }
}

}  // namespace

void run_on_large_stack(const std::function<void()>& chore) {
  struct Errand {
    const std::function<void()>& chore;
    std::exception_ptr failure;
  } errand{chore};
  const auto body = [](void* argument) -> void* {
    auto* const mine = static_cast<Errand*>(argument);
    mine->failure = attempt(mine->chore);
    return nullptr;
  };
  pthread_join(start_thread(body, &errand), nullptr);
  if (errand.failure) std::rethrow_exception(errand.failure);
}

void run_in_background(std::function<void()> chore) {
  const std::lock_guard lock(queue().mutex);
  if (queue().served_in != fork_generation()) {
    queue().chores.clear();
    pthread_detach(start_thread(serve_queue, nullptr));
    queue().served_in = fork_generation();
  }
  queue().chores.push_back(std::move(chore));
}

bool is_background_thread() { return serves_queue; }

}  // namespace ingot
