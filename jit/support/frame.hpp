// Working memory for one call of a routine. It is kept off the stack, of which the caller may have
// little.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <new>

#include "jit/support/per_thread.hpp"

namespace ingot {

/// Each thread keeps this much, so that a call of a usual routine allocates nothing.
inline constexpr std::size_t kept_frame_bytes = std::size_t{48} << 10;

struct alignas(64) KeptFrame {
  std::array<std::byte, kept_frame_bytes> bytes;
};

/// A run that writes in place must not fail half-way, so if the heap refuses the bytes they come
/// from the stack.
template <class Use>
[[gnu::noinline]] void with_new_frame(std::size_t bytes, const Use& use) {
  struct alignas(64) Line {
    std::array<std::byte, 64> contents;
  };
  const std::unique_ptr<Line[]> heap(new (std::nothrow) Line[bytes / sizeof(Line) + 1]);
  void* const spare = __builtin_alloca_with_align(heap ? 1 : bytes, 8 * alignof(Line));
  use(static_cast<std::byte*>(heap ? heap.get() : spare));
}

/// Calls `use` with this many bytes, aligned to a cache line. Calls must not nest.
template <class Use>
void with_frame(std::size_t bytes, const Use& use) {
  KeptFrame* const kept = bytes <= kept_frame_bytes ? per_thread<KeptFrame>() : nullptr;
  kept != nullptr ? use(kept->bytes.data()) : with_new_frame(bytes, use);
}

}  // namespace ingot
