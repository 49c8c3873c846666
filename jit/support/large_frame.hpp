// Working memory for one call of a routine whose values outgrow its usual stack frame.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <new>

namespace ingot {

/// Calls `use` with this many bytes, aligned to a cache line. A run that writes in place must not
/// fail half-way, so if the heap refuses they come from the stack after all.
template <class Use>
[[gnu::noinline]] void with_large_frame(std::size_t bytes, const Use& use) {
  struct alignas(64) Line {
    std::array<std::byte, 64> contents;
  };
  const std::unique_ptr<Line[]> heap(new (std::nothrow) Line[bytes / sizeof(Line) + 1]);
  void* const spare = __builtin_alloca_with_align(heap ? 1 : bytes, 8 * alignof(Line));
  use(static_cast<std::byte*>(heap ? heap.get() : spare));
}

}  // namespace ingot
