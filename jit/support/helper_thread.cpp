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

std::exception_ptr attempt(const std::function<void()>& work) {
  const DefaultFloatMode mode;
  try {
    work();
  } catch (...) {
    return std::current_exception();
  }
  return nullptr;
}

struct WorkQueue {
  ForkSafeMutex mutex;
  std::list<std::function<void()>> pending;
  int served_in = -1;  // the fork generation of the thread that works on it, if there is one
};

WorkQueue& queue() {
  static auto* const instance = new WorkQueue;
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
      if (queue().pending.empty()) {
        queue().served_in = -1;
        return nullptr;
      }
      taken.splice(taken.end(), queue().pending, queue().pending.begin());
    }
    attempt(taken.front());
  }
}

}  // namespace

void run_on_large_stack(const std::function<void()>& work) {
  struct Request {
    const std::function<void()>& work;
    std::exception_ptr failure;
  } request{work};
  const auto body = [](void* argument) -> void* {
    auto* const mine = static_cast<Request*>(argument);
    mine->failure = attempt(mine->work);
    return nullptr;
  };
  pthread_join(start_thread(body, &request), nullptr);
  if (request.failure) std::rethrow_exception(request.failure);
}

void run_in_background(std::function<void()> work) {
  const std::lock_guard lock(queue().mutex);
  if (queue().served_in != fork_generation()) {
    queue().pending.clear();
    pthread_detach(start_thread(serve_queue, nullptr));
    queue().served_in = fork_generation();
  }
  queue().pending.push_back(std::move(work));
}

bool is_background_thread() { return serves_queue; }

}  // namespace ingot
