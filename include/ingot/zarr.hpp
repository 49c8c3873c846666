// Zarr arrays in a local folder.
#pragma once

#include <filesystem>
#include <string>

#include "ingot/array.hpp"
#include "ingot/run.hpp"

namespace ingot {
// A namespace of their own keeps these from argument-dependent lookup.
namespace functions {

/// A lazy array of version 2 or 3, which may be larger than memory. Only its metadata is read now.
/// Throws IoError, naming the folder and the cause, if that is damaged or has a type or codec that
/// Ingot lacks. For a group, the message lists its arrays.
[[nodiscard]] INGOT_API Array open_zarr(const std::filesystem::path& path);

/// The options of `save_zarr`.
struct ZarrOptions {
  /// The extents of a chunk. Without any, chunks of about 1 MiB are chosen.
  Shape chunks{};
  /// "zstd", "blosc", "gzip" or "none".
  std::string codec = "zstd";
};

/// Computes and writes `a` as version 3, a tile at a time, so it may be larger than memory. A
/// previous array is replaced only once the new one is whole, and any other folder that holds
/// something is refused.
INGOT_API void save_zarr(const std::filesystem::path& path, const Array& a,
                         const ZarrOptions& options = {}, const RunOptions& run = {});

}  // namespace functions

using namespace functions;

}  // namespace ingot
