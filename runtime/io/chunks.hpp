// What formats with chunks share. To read, a format implements storage::ChunkSource, and makes an
// array of it with graph::external.
#pragma once

#include <filesystem>

#include "ingot/array.hpp"
#include "ingot/run.hpp"
#include "runtime/io/file.hpp"
#include "runtime/storage/chunks.hpp"

namespace ingot::io {

/// A file with larger chunks is refused when it is opened.
inline constexpr dim_t max_chunk_bytes = dim_t{1} << 31;

/// Throws FileProblem unless the chunks have the array's rank, positive extents and at most
/// `max_chunk_bytes`.
void check_chunks(const storage::ChunkGrid& grid);

/// Extents for chunks of about 1 MiB, which depend on nothing else.
std::vector<dim_t> usual_chunk(const std::vector<dim_t>& extents, dim_t element_bytes);

/// For a chunk that was never written.
void fill_with(std::span<const std::byte> element, std::span<std::byte> chunk);

/// At the file's position. Throws FileProblem.
void write_all(const Descriptor& file, std::span<const std::byte> bytes);

/// As storage::ChunkSink::encode, but it may throw FileProblem.
using EncodeChunk = std::function<void(dim_t number, std::span<const std::byte> elements,
                                       std::span<std::byte> scratch)>;

/// Computes `a` and has each of its chunks encoded once, on any threads and in any order. In a
/// team, each goes to one of the ranks. Parts of chunks may wait in `waiting_folder`, which must
/// not exist and is removed again. All ranks must give the same one.
void save_chunks(const Array& a, storage::Chunked layout, const EncodeChunk& encode,
                 const std::filesystem::path& waiting_folder, const RunOptions& run);

}  // namespace ingot::io
