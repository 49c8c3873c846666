// What a tiled stage has if its evaluation reads or writes chunks.
#pragma once

#include "runtime/exec/chunks/chunk_reader.hpp"
#include "runtime/exec/chunks/chunk_writer.hpp"
#include "runtime/exec/lookup.hpp"

namespace ingot::exec {

class ChunkedPass {
 public:
  explicit ChunkedPass(const Invocation& invocation);

  Agenda agenda;
  ChunkReader reader;
  std::optional<ChunkWriter> writer;
  /// The stage's own dispatches, with their axes apart.
  std::map<const plan::Dispatch*, plan::Dispatch> dispatches;
  /// The bytes of chunks that one split may leave for its second half. Several splits hold theirs
  /// at once.
  double most_shared_bytes;
};

/// The host memory that a call may still add once it has taken so much.
dim_t spare_host_bytes(dim_t taken, const RunOptions& run);

/// Takes what one chunk needs and half of the other spare memory from the budgets, and gives that.
/// Throws ResourceError if there is too little.
dim_t take_chunk_room(Fit& fit, std::span<const storage::Buffer> buffers, const RunOptions& run);

}  // namespace ingot::exec
