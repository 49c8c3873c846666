// Reads tiles out of chunks, which the CPU's threads decode.
#pragma once

#include "runtime/exec/chunks/chunk_cache.hpp"

namespace ingot::exec {

class ChunkReader {
 public:
  /// Decoded chunks and the work on them take at most `room` bytes.
  ChunkReader(Agenda& agenda, dim_t room, const RunOptions& run)
      : agenda_(agenda), cache_(agenda, room), run_(run) {}

  static dim_t least_room(const storage::Chunked& source);

  /// The footprint's elements, packed in host memory.
  MemoryPtr read(const storage::ChunkSource& source, const Footprint& footprint);
  /// Those at these positions.
  MemoryPtr gather(const storage::ChunkSource& source, std::span<const dim_t> positions);

 private:
  /// What one read takes from one chunk.
  struct Want {
    dim_t number;
    dim_t elements = 0;
    /// The least and greatest position in the chunk.
    Range range{graph::max_elements, 0};
    /// Where the tile holds just the whole chunk, if it does.
    std::byte* in_tile = nullptr;
  };
  /// Copies what the want with this index takes.
  using Take = std::function<void(std::size_t, const std::byte* chunk)>;
  struct Job;

  void serve(const storage::ChunkSource& source, std::span<const Want> wants, const Take& take);
  void read_back(const storage::ChunkSource& source, std::span<const Want> wants,
                 std::span<const Job> jobs, const Take& take);
  /// Does some of the first jobs, and gives their number.
  std::size_t decode_some(const storage::ChunkSource& source, std::span<const Want> wants,
                          std::span<const Job> jobs, const Take& take);
  /// The first chunks that are sure to be needed, and are not held or among the jobs.
  std::vector<dim_t> next_chunks(const storage::ChunkSource& source, std::span<const Job> jobs,
                                 dim_t count);
  /// How many threads have room, if each takes so many bytes.
  int workers_with(dim_t bytes_each, dim_t bytes_of_work) const;

  Agenda& agenda_;
  ChunkCache cache_;
  const RunOptions& run_;
  // Those that the system has been told to read.
  std::set<ChunkKey> expected_;
};

}  // namespace ingot::exec
