// Puts tiles together into chunks, which the CPU's threads encode.
#pragma once

#include <map>

#include "runtime/exec/chunks/patches.hpp"
#include "runtime/exec/invocation.hpp"

namespace ingot::exec {

class ChunkWriter {
 public:
  /// Unfinished chunks and the work on finished ones take at most `room` bytes.
  ChunkWriter(const storage::ChunkSink& sink, dim_t room, const RunOptions& run);

  static dim_t least_room(const storage::Chunked& sink);

  /// Takes the footprint's elements, packed in host memory. Each may come only once.
  void write(const Footprint& footprint, const jit::Memory& tile);
  /// Encodes the chunks that are whole, and sets the parts of the others aside.
  void finish();
  /// Encodes chunks whose parts have all been set aside.
  void encode_set_aside(std::span<const dim_t> numbers);

 private:
  struct Waiting {
    dim_t elements = 0;
    /// Each is a patch's place in the chunk, and then its elements.
    std::vector<MemoryPtr> parts;
    bool has_set_aside = false;
  };
  struct Job {
    dim_t number;
    Waiting earlier;
    Patches patches;
  };

  void keep(const Patch& patch, const std::byte* tile, Waiting& waiting);
  /// With those that are ready.
  void encode(std::vector<Job> jobs, const std::byte* tile);
  void assemble(const Job& job, const std::byte* tile, std::byte* chunk, std::byte* scratch) const;

  const storage::ChunkSink& sink_;
  const RunOptions& run_;
  const int workers_;
  // What is left for parts.
  dim_t room_;
  std::map<dim_t, Waiting> waiting_;
  // Whole chunks that wait until there is one for each thread.
  std::vector<Job> ready_;
};

}  // namespace ingot::exec
