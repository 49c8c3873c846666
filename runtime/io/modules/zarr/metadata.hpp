// What an array's zarr.json or .zarray says. Failures are thrown as io::FileProblem.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "ingot/dtype.hpp"

namespace ingot::zarr {

/// A longer file is refused unread. Nearly all of it may be attributes.
inline constexpr dim_t max_metadata_bytes = dim_t{16} << 20;
inline constexpr dim_t max_chunks_per_shard = dim_t{1} << 20;

/// Those that turn bytes into bytes.
enum class Codec : std::uint8_t { zstd, blosc, gzip, zlib, crc32c };

/// The levels at which Ingot compresses.
inline constexpr int zstd_level = 3, blosc_level = 5, deflate_level = 5;

/// One component of a fill value.
struct Number {
  std::uint64_t bits = 0;
  /// Whether those are of an f64 that has yet to be rounded to the component's type.
  bool is_f64 = false;

  bool operator==(const Number&) const = default;
};

/// Several chunks in each file, with an index of where they are.
struct Shards {
  /// Along each axis: the chunks in a shard, and how far apart neighbours are in its index.
  std::vector<dim_t> counts;
  std::vector<dim_t> strides;
  dim_t chunks = 1;
  bool is_index_first = false;
  bool is_index_swapped = false;
  bool has_checksum = false;

  static constexpr dim_t entry_bytes = 16;
  dim_t index_bytes() const { return chunks * entry_bytes + (has_checksum ? 4 : 0); }

  bool operator==(const Shards&) const = default;
};

struct Metadata {
  DType dtype{};
  /// Whether elements are big-endian.
  bool is_swapped = false;
  std::vector<dim_t> extents;
  /// What is decoded at once, so in a shard the inner chunk.
  std::vector<dim_t> chunk;
  /// The array's axes in the order in which a chunk stores them, the outermost first.
  std::vector<std::size_t> order;
  std::array<Number, 2> fill{};
  /// A file's name is its indices joined by the separator, after a "c" if it has that prefix.
  bool has_prefix = true;
  char separator = '/';
  /// In the order of encoding.
  std::vector<Codec> codecs;
  std::optional<Shards> shards;

  bool operator==(const Metadata&) const = default;
};

/// Whether a zarr.json describes a group. Otherwise it describes an array, of whatever type.
bool is_group(std::string_view text);

/// The shape that it gives is valid, and the chunk's extents are positive.
Metadata parse_metadata(std::string_view text, int version);

/// A zarr.json for row-major chunks with a fill value of zero, and no shards.
std::string metadata_text(const Metadata& metadata);

}  // namespace ingot::zarr
