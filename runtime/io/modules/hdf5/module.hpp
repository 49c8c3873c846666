// The module that applies and undoes HDF5's common filters. libhdf5 would do so on one thread.
#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "ingot/dtype.hpp"

namespace ingot::io::hdf5 {

/// As the format numbers them.
inline constexpr dim_t deflate_filter = 1;
inline constexpr dim_t shuffle_filter = 2;
inline constexpr dim_t fletcher32_filter = 3;

/// For saves. On shuffled numbers, higher levels take much longer and gain little.
inline constexpr int deflate_level = 2;

/// The most that those make of a chunk.
constexpr dim_t most_stored_bytes(dim_t chunk_bytes) {
  return chunk_bytes + chunk_bytes / 4 + 1024;
}

/// The scratch that `encode` and `decode` need for this many filters.
constexpr dim_t scratch_for(dim_t chunk_bytes, dim_t filters) {
  return std::min<dim_t>(filters, 2) * most_stored_bytes(chunk_bytes);
}

struct StoredChunk {
  dim_t bytes = 0;
  dim_t element_bytes = 1;
  /// Of the three above, in the order in which they were applied.
  std::span<const dim_t> filters;
  /// Fills its argument with all the stored bytes.
  std::function<void(std::span<std::byte>)> read;
};

struct Module {
  /// Fills `into` exactly, or throws FileProblem.
  void (*decode)(const StoredChunk& chunk, std::span<std::byte> into, std::span<std::byte> scratch);
  /// Shuffles and then deflates, and gives a part of the scratch.
  std::span<const std::byte> (*encode)(std::span<const std::byte> elements, dim_t element_bytes,
                                       std::span<std::byte> scratch);
};

/// Loads it on first use.
const Module& module();

}  // namespace ingot::io::hdf5
