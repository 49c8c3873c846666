// Reads windows of sources into host memory, ahead of their use where it is told of them.
#pragma once

#include <list>

#include "ingot/run.hpp"
#include "runtime/stream/external.hpp"
#include "runtime/stream/footprint.hpp"
#include "runtime/stream/place.hpp"

namespace ingot::stream {

struct SourceWindow {
  const Source* source;
  Footprint footprint;
  dim_t element_bytes;

  dim_t bytes() const { return footprint.size() * element_bytes; }
  bool operator==(const SourceWindow&) const = default;
};

class Reader {
 public:
  /// Windows that are read ahead take at most `budget` bytes together.
  Reader(const RunOptions& run, dim_t budget);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  /// Starts reading the windows that the next box needs, each on a thread of its own.
  void expect(std::span<const SourceWindow> windows);
  /// The window's elements, packed. The CPU's threads share what is left to read.
  MemoryPtr take(const SourceWindow& window);

 private:
  class Reading;

  const RunOptions& run_;
  dim_t budget_;
  dim_t round_ = 0;
  /// The oldest first.
  std::list<Reading> ahead_;
};

}  // namespace ingot::stream
