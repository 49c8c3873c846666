// Working memory for one task, recycled per thread so that it stays in that core's cache.
#pragma once

#include <cstddef>
#include <memory>

#include "ingot/dtype.hpp"

namespace ingot::cpu {

/// Uninitialised, and aligned to a cache line.
class Scratch {
 public:
  explicit Scratch(dim_t bytes);
  Scratch(Scratch&&) noexcept = default;
  ~Scratch();

  std::byte* data() const { return block_.lines[0].bytes; }

  struct alignas(64) Line {
    std::byte bytes[64];
  };
  struct Block {
    std::unique_ptr<Line[]> lines;
    dim_t count = 0;
  };

 private:
  Block block_;
};

}  // namespace ingot::cpu
