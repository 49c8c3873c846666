// Reads tiles of sources into host memory, ahead of their use where it is told of them.
#pragma once

#include <list>

#include "ingot/run.hpp"
#include "runtime/storage/buffer.hpp"

namespace ingot::exec {

using storage::MemoryPtr;

struct SourceTile {
  const storage::Source* source;
  storage::Footprint footprint;
  dim_t element_bytes;

  dim_t bytes() const { return footprint.size() * element_bytes; }
  bool operator==(const SourceTile&) const = default;
};

class Prefetcher {
 public:
  /// Tiles that are read ahead take at most `budget` bytes together.
  Prefetcher(const RunOptions& run, dim_t budget);
  Prefetcher(const Prefetcher&) = delete;
  Prefetcher& operator=(const Prefetcher&) = delete;
  ~Prefetcher();

  /// Starts reading the tiles that the next box needs, each on a thread of its own.
  void expect(std::span<const SourceTile> tiles);
  /// The tile's elements, packed. The CPU's threads share what is left to read.
  MemoryPtr take(const SourceTile& tile);

 private:
  class Reading;

  const RunOptions& run_;
  dim_t budget_;
  dim_t round_ = 0;
  /// The oldest first.
  std::list<Reading> ahead_;
};

}  // namespace ingot::exec
