// Where a shard has its chunks. Failures are thrown as io::FileProblem.
#pragma once

#include <span>

#include "runtime/io/modules/zarr/metadata.hpp"

namespace ingot::zarr {

/// Some bytes of a file.
struct Stretch {
  dim_t offset = 0;
  dim_t bytes = 0;
};

/// The offset and the length of a chunk, as they are stored.
using IndexEntry = std::array<std::uint64_t, 2>;

Stretch locate_index(const Shards& shards, dim_t file_bytes);

/// Checks the checksum, and that all chunks lie in the file and apart. It leaves the index, which
/// must be aligned to eight bytes, in disorder.
void check_index(const Shards& shards, std::span<std::byte> index, dim_t file_bytes);

/// None for a chunk that is missing.
std::optional<Stretch> locate_chunk(const Shards& shards, IndexEntry entry, dim_t file_bytes);

}  // namespace ingot::zarr
