#include "jit/support/stack.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <cstdint>
#include <exception>
#include <utility>

#include "ingot/error.hpp"
#include "ingot/export.hpp"

// These exist only in a program that runs under the address sanitizer, which must be told.
extern "C" [[gnu::weak]] INGOT_API void __sanitizer_start_switch_fiber(void** saved,
                                                                       const void* lowest,
                                                                       std::size_t size);
extern "C" [[gnu::weak]] INGOT_API void __sanitizer_finish_switch_fiber(void* saved,
                                                                        const void** lowest,
                                                                        std::size_t* size);

namespace ingot {
namespace {

constexpr std::size_t new_stack_bytes = std::size_t{16} << 20;
// A whole number of pages on any system. An overflow into it faults.
constexpr std::size_t guard_bytes = std::size_t{64} << 10;

struct Bounds {
  void* lowest = nullptr;
  std::size_t size = 0;
};

struct StackSwitch {
  const std::function<void()>& work;
  std::exception_ptr failure;
  ucontext_t outside{};
  ucontext_t inside{};
};

constinit thread_local Bounds current_stack;
// `makecontext` can pass no pointer.
constinit thread_local StackSwitch* next_call = nullptr;

void enter_stack() {
  StackSwitch& call = *std::exchange(next_call, nullptr);
  const bool is_sanitized = __sanitizer_start_switch_fiber != nullptr;
  const void* outer_lowest = nullptr;
  std::size_t outer_size = 0;
  if (is_sanitized) __sanitizer_finish_switch_fiber(nullptr, &outer_lowest, &outer_size);
  try {
    call.work();
  } catch (...) {
    call.failure = std::current_exception();
  }
  if (is_sanitized) __sanitizer_start_switch_fiber(nullptr, outer_lowest, outer_size);
}

}  // namespace

std::size_t stack_room() {
  auto& [lowest, size] = current_stack;
  // Asked once, since for the main thread the C library reads a file to answer.
  if (pthread_attr_t own; size == 0 && pthread_getattr_np(pthread_self(), &own) == 0) {
    pthread_attr_getstack(&own, &lowest, &size);
    pthread_attr_destroy(&own);
  }
  const auto left = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) -
                    reinterpret_cast<std::uintptr_t>(lowest);
  return left <= size ? left : 0;
}

void run_on_new_stack(const std::function<void()>& work) {
  void* const pages = mmap(nullptr, new_stack_bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    throw ResourceError("cannot allocate 16 MiB of stack for a deep call; free some arrays");
  mprotect(pages, guard_bytes, PROT_NONE);
  const Bounds fresh{static_cast<std::byte*>(pages) + guard_bytes, new_stack_bytes - guard_bytes};

  StackSwitch call{work};
  getcontext(&call.inside);
  call.inside.uc_stack = {.ss_sp = fresh.lowest, .ss_size = fresh.size};
  call.inside.uc_link = &call.outside;
  makecontext(&call.inside, enter_stack, 0);
  next_call = &call;
  const Bounds outer = std::exchange(current_stack, fresh);
  const bool is_sanitized = __sanitizer_start_switch_fiber != nullptr;
  void* saved = nullptr;
  if (is_sanitized) __sanitizer_start_switch_fiber(&saved, fresh.lowest, fresh.size);
  swapcontext(&call.outside, &call.inside);
  if (is_sanitized) __sanitizer_finish_switch_fiber(saved, nullptr, nullptr);
  current_stack = outer;

  munmap(pages, new_stack_bytes);
  if (call.failure) std::rethrow_exception(call.failure);
}

}  // namespace ingot
