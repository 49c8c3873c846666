// A running estimate of the stored bytes that a pending node keeps alive.
#pragma once

#include <algorithm>
#include <atomic>

#include "runtime/graph/strided.hpp"

namespace ingot::graph {

/// Buffers are numbered as they are made, and it knows which of the 63 up to its newest it counts,
/// so that the operands of a stencil do not each count the same one. Threads may race on it, since
/// it only decides when to look closer.
class Pins {
 public:
  dim_t bytes() const { return bytes_.load(relaxed); }
  /// The number of the newest buffer that it counts.
  std::uint64_t newest() const { return newest_.load(relaxed); }
  void clear() { set(0, 0, 0); }

  /// Counts a new buffer and nothing else.
  void restart(dim_t bytes) {
    static constinit std::atomic<std::uint64_t> buffers{0};
    set(buffers.fetch_add(1, relaxed), 1, bytes);
  }

  void add(const Pins& other) {
    if (other.mask_.load(relaxed) == 0) return;
    if (mask_.load(relaxed) != 0) {
      const bool is_same =
          newest() == other.newest() && mask_.load(relaxed) == other.mask_.load(relaxed);
      if (!is_same || other.bytes() > bytes()) merge(other);
      return;
    }
    set(other.newest(), other.mask_.load(relaxed), other.bytes());
  }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;

  void merge(const Pins& other) {
    const std::uint64_t newest = std::max(newest_.load(relaxed), other.newest_.load(relaxed));
    const std::uint64_t ours = seen_from(newest), theirs = other.seen_from(newest);
    const bool nested = (ours & theirs) == ours || (ours & theirs) == theirs;
    set(newest, ours | theirs,
        nested ? std::max(bytes(), other.bytes())
               : std::min(bytes() + other.bytes(), max_elements));
  }

  // Bit k is the buffer k before `newest`, and the last bit stands for all older ones.
  std::uint64_t seen_from(std::uint64_t newest) const {
    const std::uint64_t mask = mask_.load(relaxed);
    const auto shift = std::min<std::uint64_t>(newest - newest_.load(relaxed), 63);
    return mask << shift | (mask >> (63 - shift) != 0 ? std::uint64_t{1} << 63 : 0);
  }

  void set(std::uint64_t newest, std::uint64_t mask, dim_t bytes) {
    newest_.store(newest, relaxed);
    mask_.store(mask, relaxed);
    bytes_.store(bytes, relaxed);
  }

  std::atomic<std::uint64_t> newest_{0};
  std::atomic<std::uint64_t> mask_{0};
  std::atomic<dim_t> bytes_{0};
};

}  // namespace ingot::graph
