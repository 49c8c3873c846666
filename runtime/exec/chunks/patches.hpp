// The parts of a tile that lie in each chunk, and copying them.
#pragma once

#include <functional>

#include "jit/support/small_vector.hpp"
#include "runtime/storage/chunks.hpp"
#include "runtime/storage/footprint.hpp"

namespace ingot::exec {

/// A strided box of elements, with its place in one chunk and in a packed tile.
struct Patch {
  struct Axis {
    dim_t count;
    dim_t chunk_stride;
    dim_t tile_stride;
  };

  dim_t number = 0;
  dim_t in_chunk = 0;
  dim_t in_tile = 0;
  /// At least one, the outermost first.
  SmallVector<Axis, 3> axes;

  dim_t size() const;
  dim_t last_in_chunk() const;
  /// Whether the tile holds it just as a whole chunk would.
  bool is_whole(const storage::ChunkGrid& grid) const;
};

using Patches = std::span<const Patch>;

/// Visits the footprint's patches, grouped by chunk. Very many come in several batches.
void each_batch(const storage::Footprint& footprint, const storage::ChunkGrid& grid,
                const std::function<void(std::span<const Patches>)>& visit);

void copy_to_tile(const Patch& patch, const std::byte* chunk, std::byte* tile, dim_t element_bytes);
void copy_to_chunk(const Patch& patch, const std::byte* tile, std::byte* chunk,
                   dim_t element_bytes);

/// Those of the chunk's elements that are inside the array.
dim_t elements_in(const storage::ChunkGrid& grid, dim_t number);

/// How many threads are worth starting to decode or encode so many bytes.
int coders_for(dim_t bytes);

}  // namespace ingot::exec
