#include "runtime/io/modules/zarr/shard_index.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "jit/support/integers.hpp"
#include "runtime/io/file.hpp"
#include "runtime/io/modules/zarr/checksum.hpp"

namespace ingot::zarr {

Stretch locate_index(const Shards& shards, dim_t file_bytes) {
  const dim_t bytes = shards.index_bytes();
  if (file_bytes < bytes) {
    throw io::FileProblem(
        fmt::format("it is cut short: it has {} bytes, and its index takes {}", file_bytes, bytes));
  }
  return {shards.is_index_first ? 0 : file_bytes - bytes, bytes};
}

std::optional<Stretch> locate_chunk(const Shards& shards, IndexEntry entry, dim_t file_bytes) {
  for (std::uint64_t& word : entry) word = shards.is_index_swapped ? __builtin_bswap64(word) : word;
  const auto [offset, bytes] = entry;
  if (~offset == 0 && ~bytes == 0) return std::nullopt;
  const Stretch index = locate_index(shards, file_bytes);
  const std::uint64_t first = shards.is_index_first ? as_size(index.bytes) : 0;
  const std::uint64_t end = first + as_size(file_bytes - index.bytes);
  if (offset < first || offset > end || bytes > end - offset) {
    throw io::FileProblem(fmt::format(
        "its index puts a chunk of {} bytes at byte {}, but its chunks lie from byte {} to {}",
        bytes, offset, first, end));
  }
  return Stretch{static_cast<dim_t>(offset), static_cast<dim_t>(bytes)};
}

void check_index(const Shards& shards, std::span<std::byte> index, dim_t file_bytes) {
  if (shards.has_checksum) without_checksum(index);
  const std::span entries(reinterpret_cast<IndexEntry*>(index.data()), as_size(shards.chunks));
  for (IndexEntry& entry : entries) {
    const Stretch chunk = locate_chunk(shards, entry, file_bytes).value_or(Stretch{});
    entry = {as_size(chunk.offset), as_size(chunk.bytes)};
  }
  std::ranges::sort(entries);
  const auto overlap = std::ranges::adjacent_find(
      entries, [](const IndexEntry& a, const IndexEntry& b) { return a[0] + a[1] > b[0]; });
  if (overlap != entries.end())
    throw io::FileProblem(
        fmt::format("its index has chunks that overlap at byte {}", overlap[1][0]));
}

}  // namespace ingot::zarr
