#include "test/stress/allocator.hpp"

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cstdlib>
#include <new>
#include <string_view>

#include "ingot/export.hpp"

namespace ingot::test {
namespace {

constinit std::atomic<dim_t> blocks_held{0};
constinit std::atomic<dim_t> bytes_held{0};
constinit std::atomic<bool> armed{false};
constinit std::atomic<bool> lasts{false};
constinit std::atomic<dim_t> successes_left{0};

// LLVM is built without exceptions, and cannot survive one. Its threads inherit this name.
bool on_background_thread() {
  static const thread_local bool answer = [] {
    std::array<char, 16> name{};
    prctl(PR_GET_NAME, name.data());
    return std::string_view(name.data()) == "ingot";
  }();
  return answer;
}

bool must_fail() {
  if (!armed || on_background_thread()) return false;
  const dim_t left = successes_left--;
  return left == 0 || (left < 0 && lasts);
}

// oneTBB and PoCL call the C functions too.
bool must_fail_for(const void* caller) {
  Dl_info object{};
  return armed && dladdr(caller, &object) != 0 &&
         std::string_view(object.dli_fname).find("/libingot.so") != std::string_view::npos &&
         must_fail();
}

void* aligned(std::size_t alignment, std::size_t bytes) {
  void* block = nullptr;
  return posix_memalign(&block, std::max(alignment, sizeof block), bytes) == 0 ? block : nullptr;
}

void count(void* block, dim_t sign) {
  if (block == nullptr) return;
  blocks_held += sign;
  bytes_held += sign * static_cast<dim_t>(malloc_usable_size(block));
}

void* try_take(std::size_t bytes, std::align_val_t alignment = {}) {
  void* const block = must_fail() ? nullptr : aligned(static_cast<std::size_t>(alignment), bytes);
  count(block, 1);
  return block;
}

void* take(std::size_t bytes, std::align_val_t alignment = {}) {
  if (void* const block = try_take(bytes, alignment)) return block;
  throw std::bad_alloc();
}

void give_back(void* block) {
  count(block, -1);
  std::free(block);
}

}  // namespace

dim_t heap_blocks() { return blocks_held; }
dim_t heap_bytes() { return bytes_held; }

void fail_after(dim_t allocations, Shortage shortage) {
  successes_left = allocations;
  lasts = shortage == Shortage::lasting;
  armed = true;
}

bool stop_failing() { return armed.exchange(false) && successes_left < 0; }

}  // namespace ingot::test

// Every form, since a sanitizer's own do not forward to one another.
#define INGOT_REPLACE(make, drop)                                                            \
  void* operator make(std::size_t n) { return ingot::test::take(n); }                        \
  void* operator make(std::size_t n, std::align_val_t a) { return ingot::test::take(n, a); } \
  void* operator make(std::size_t n, const std::nothrow_t&) noexcept {                       \
    return ingot::test::try_take(n);                                                         \
  }                                                                                          \
  void* operator make(std::size_t n, std::align_val_t a, const std::nothrow_t&) noexcept {   \
    return ingot::test::try_take(n, a);                                                      \
  }                                                                                          \
  void operator drop(void* p) noexcept { ingot::test::give_back(p); }                        \
  void operator drop(void* p, std::size_t) noexcept { ingot::test::give_back(p); }           \
  void operator drop(void* p, std::align_val_t) noexcept { ingot::test::give_back(p); }      \
  void operator drop(void* p, std::size_t, std::align_val_t) noexcept { ingot::test::give_back(p); }
INGOT_REPLACE(new, delete)
INGOT_REPLACE(new[], delete[])

extern "C" INGOT_API void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  if (ingot::test::must_fail_for(__builtin_return_address(0))) return nullptr;
  return ingot::test::aligned(alignment, bytes);
}

extern "C" INGOT_API void* mmap(void* address, std::size_t bytes, int protection, int flags,
                                int file, off_t offset) noexcept {
  if (ingot::test::must_fail_for(__builtin_return_address(0))) {
    errno = ENOMEM;
    return MAP_FAILED;
  }
  return std::bit_cast<void*>(syscall(SYS_mmap, address, bytes, protection, flags, file, offset));
}
