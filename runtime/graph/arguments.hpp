// What a function is called with, and how its caller hears of its progress.
#pragma once

#include <span>

#include "runtime/storage/buffer.hpp"

namespace ingot::graph {

/// By the number of each value. A call fills in the buffers of the values that it stores, except
/// where the caller has put one, and empties those that it no longer needs.
struct Arguments {
  std::span<storage::Buffer> buffers;
  std::span<const std::uint64_t> words;
};

/// A value that is computed without being stored, and may be needed again.
struct Recomputed {
  std::size_t id;
  /// The work, as a share of what computing it whole or storing it costs, whichever is more.
  float spent;
};

class Observer {
 public:
  virtual void recomputed(std::span<const Recomputed> values) = 0;
  /// These values' buffers are complete. Their operands' may have been overwritten.
  virtual void commit(std::span<const std::size_t> ids) = 0;
  /// Follows each commit. The call no longer needs these values, among which are all that only the
  /// committed ones needed, unless the call is over.
  virtual void release(std::span<const std::size_t> ids) = 0;

 protected:
  ~Observer() = default;
};

}  // namespace ingot::graph
