// Storage that is cut into equal boxes, each of which is decoded or encoded as a whole.
#pragma once

#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "jit/support/integers.hpp"

namespace ingot::storage {

/// A chunk in memory is row-major, and has its full extents even at the array's edge. Chunks are
/// numbered in row-major order too.
struct ChunkGrid {
  /// Of the array, which has at least one axis.
  std::vector<dim_t> extents;
  std::vector<dim_t> chunk;
  dim_t element_bytes = 1;

  std::size_t rank() const { return extents.size(); }
  /// The number of chunks along an axis.
  dim_t count(std::size_t axis) const { return ceil_div(extents[axis], chunk[axis]); }
  dim_t chunk_bytes() const {
    dim_t bytes = element_bytes;
    for (const dim_t extent : chunk) bytes *= extent;
    return bytes;
  }
  /// A chunk's place along each axis, in chunks.
  std::vector<dim_t> index_of(dim_t number) const {
    std::vector<dim_t> index(rank());
    for (std::size_t axis = rank(); axis-- > 0; number /= count(axis))
      index[axis] = number % count(axis);
    return index;
  }
};

/// What a source and a sink of chunks have in common.
struct Chunked {
  ChunkGrid grid;
  /// What one call needs beside the chunk, as for the compressed bytes. It is counted against the
  /// memory limit.
  dim_t scratch_bytes = 0;
  /// The operation, the file and the member, with which messages begin.
  std::string label;
};

/// A format says how one chunk is decoded. Which ones are, when, and on which threads, is up to the
/// evaluation.
class ChunkSource : public Chunked {
 public:
  explicit ChunkSource(Chunked layout) : Chunked(std::move(layout)) {}
  ChunkSource(const ChunkSource&) = delete;
  ChunkSource& operator=(const ChunkSource&) = delete;
  virtual ~ChunkSource() = default;

  /// Fills all of `into` with elements as a kernel reads them, or throws IoError. Any threads may
  /// call it at once, and they take the chunks of one tile in rising order. One that can take long
  /// throws Cancelled once a stop is requested.
  virtual void decode(dim_t number, std::span<std::byte> into, std::span<std::byte> scratch,
                      const std::stop_token& stop) const = 0;
  /// Says that the chunk is decoded soon, and neither waits for it nor throws.
  virtual void expect(dim_t number) const = 0;
  /// The first bytes of the chunk as it is stored, or none if it is missing. Ranks compare those of
  /// a few chunks, to see that they have the same data.
  virtual std::string sample(dim_t number, dim_t most_bytes) const = 0;
};

/// Takes each chunk of a result once, in any order.
class ChunkSink : public Chunked {
 public:
  explicit ChunkSink(Chunked layout) : Chunked(std::move(layout)) {}
  ChunkSink(const ChunkSink&) = delete;
  ChunkSink& operator=(const ChunkSink&) = delete;
  virtual ~ChunkSink() = default;

  /// What lies past the array's edge is zeros. Any threads may call it at once.
  virtual void encode(dim_t number, std::span<const std::byte> elements,
                      std::span<std::byte> scratch) const = 0;

  /// Keeps bytes outside memory: parts of a chunk that wait for the rest, when there is no room for
  /// them or another rank has that rest.
  virtual void set_aside(dim_t number, std::span<const std::byte> bytes) const = 0;
  /// Fills its argument with the next bytes. Gives false at the end.
  using Read = std::function<bool(std::span<std::byte>)>;
  /// Hands over what each rank has set aside for the chunk, and forgets it. Any threads may call it
  /// at once.
  virtual void take_back(dim_t number, const std::function<void(const Read&)>& use) const = 0;
};

}  // namespace ingot::storage
