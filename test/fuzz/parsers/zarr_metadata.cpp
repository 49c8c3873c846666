// Fuzzes what Ingot interprets of a Zarr array. An input is its metadata, and then after a zero
// byte a shard.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "runtime/io/file.hpp"
#include "runtime/io/modules/zarr/checksum.hpp"
#include "runtime/io/modules/zarr/shard_index.hpp"
#include "test/fuzz/parsers/harness.hpp"

namespace parser_fuzzing {
namespace {

namespace zarr = ingot::zarr;
using ingot::dim_t;
using zarr::Metadata;

// Any other exception leaves the target, which libFuzzer counts as a crash.
template <class Action>
bool is_accepted(Action action) try {
  action();
  return true;
} catch (const ingot::io::FileProblem& problem) {
  const std::string_view text = problem.what();
  require(!text.empty() && text.size() < 500, "a refusal is short");
  require(std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }),
          "a refusal is one printable line");
  return false;
}

void require_sound(const Metadata& metadata) {
  const std::size_t rank = metadata.extents.size();
  require(rank <= 16 && metadata.chunk.size() == rank, "a chunk has the array's rank");
  std::vector<std::size_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  require(std::ranges::is_permutation(metadata.order, axes), "the order has each axis once");
  dim_t room = dim_t{1} << 59, chunks = 1, last_entry = 0;
  for (const std::size_t axis : axes) {
    require(metadata.extents[axis] >= 0 && metadata.chunk[axis] > 0, "extents are positive");
    room /= std::max<dim_t>(metadata.extents[axis], 1);
    if (!metadata.shards) continue;
    chunks *= metadata.shards->counts[axis];
    last_entry += (metadata.shards->counts[axis] - 1) * metadata.shards->strides[axis];
  }
  require(room > 0, "the shape is within the limit");
  require(!metadata.shards || (chunks == metadata.shards->chunks && last_entry == chunks - 1 &&
                               chunks <= zarr::max_chunks_per_shard),
          "each chunk of a shard has its entry");
}

void require_round_trip(const Metadata& metadata) {
  Metadata plain{.dtype = metadata.dtype,
                 .extents = metadata.extents,
                 .chunk = metadata.chunk,
                 .order = metadata.order,
                 .codecs = metadata.codecs};
  std::ranges::sort(plain.order);
  const Metadata again = zarr::parse_metadata(zarr::metadata_text(plain), 3);
  require(again.fill[0].bits == 0 && again.fill[1].bits == 0, "what is written is filled with 0");
  plain.fill = again.fill;
  require(again == plain, "it survives a round trip");
}

// The verdict on the index must be that of marking each byte of the file.
void examine_shard(zarr::Shards shards, std::string_view file) {
  zarr::Stretch index;
  if (!is_accepted([&] { index = locate_index(shards, std::ssize(file)); })) return;
  std::vector<zarr::IndexEntry> entries(static_cast<std::size_t>(shards.chunks) + 1);
  const auto bytes =
      std::as_writable_bytes(std::span(entries)).first(static_cast<std::size_t>(index.bytes));
  std::memcpy(bytes.data(), file.data() + index.offset, bytes.size());
  bool is_sound = !shards.has_checksum || is_accepted([&] { zarr::without_checksum(bytes); });
  bool has_empty_chunk = false;
  std::vector<bool> is_taken(file.size());
  const auto take = [&](zarr::Stretch stretch) {
    require(stretch.offset >= 0 && stretch.bytes <= std::ssize(file) - stretch.offset,
            "a chunk lies in the file");
    has_empty_chunk |= stretch.bytes == 0;
    for (dim_t i = stretch.offset; is_sound && i < stretch.offset + stretch.bytes; ++i) {
      is_sound = !is_taken[static_cast<std::size_t>(i)];
      is_taken[static_cast<std::size_t>(i)] = true;
    }
  };
  take(index);
  for (const zarr::IndexEntry& entry : std::span(entries).first(entries.size() - 1)) {
    std::optional<zarr::Stretch> chunk;
    is_sound &= is_accepted([&] { chunk = locate_chunk(shards, entry, std::ssize(file)); });
    if (chunk) take(*chunk);
  }
  const bool passes = is_accepted([&] { check_index(shards, bytes, std::ssize(file)); });
  require(passes == is_sound || (has_empty_chunk && !passes), "just the sound indices pass");
}

}  // namespace

std::vector<std::string> seeds() {
  const std::string start =
      R"({"zarr_format":3,"node_type":"array","shape":[5,4],"attributes":{"a":[NaN,"\"}"]},)"
      R"("chunk_grid":{"name":"regular","configuration":{"chunk_shape":[2,4]}},)"
      R"("chunk_key_encoding":{"name":"v2","configuration":{"separator":"/"}},)";
  std::vector<std::string> all{
      R"({"zarr_format":3,"node_type":"group","consolidated_metadata":{}})",
      R"({"zarr_format":2,"shape":[3],"chunks":[2],"dtype":">c8","fill_value":[-Infinity,"1e3"],)"
      R"("order":"F","filters":[{"id":"zlib"}],"compressor":{"id":"blosc"},"dimension_separator":"/"})",
      R"({"zarr_format":2,"shape":[],"chunks":[],"dtype":"<M8[ns]","fill_value":"NaT","order":"C"})",
      zarr::metadata_text(
          {.dtype = ingot::u64, .codecs = {zarr::Codec::gzip, zarr::Codec::crc32c}})};
  const std::array<std::uint64_t, 4> entries{0, 3, 3, 5};
  const auto index = std::as_bytes(std::span(entries));
  const std::uint32_t checksum = zarr::crc32c(index);
  const std::string shard =
      "abcdefgh" + std::string(reinterpret_cast<const char*>(index.data()), 32);
  const std::string sharded =
      start +
      R"("data_type":"float16","fill_value":"0x7e01","x":{"must_understand":false},)"
      R"("codecs":[{"name":"transpose","configuration":{"order":[1,0]}},)"
      R"({"name":"sharding_indexed","configuration":{"chunk_shape":[2,2],"index_location":"end",)"
      R"("codecs":[{"name":"bytes","configuration":{"endian":"big"}},"zstd"],"index_codecs":)";
  all.push_back(sharded + R"(["bytes"]}}]})" + '\0' + shard);
  all.push_back(sharded + R"(["bytes","crc32c"]}}]})" + '\0' + shard +
                std::string(reinterpret_cast<const char*>(&checksum), sizeof checksum));
  return all;
}

void examine(std::string_view input) {
  const std::string_view text = input.substr(0, input.find('\0'));
  bool is_group = true;
  is_accepted([&] { is_group = zarr::is_group(text); });
  for (const int version : {2, 3}) {
    Metadata metadata;
    if (!is_accepted([&] { metadata = zarr::parse_metadata(text, version); })) continue;
    require(version == 2 || !is_group, "an array is no group");
    require_sound(metadata);
    require_round_trip(metadata);
    if (metadata.shards)
      examine_shard(*metadata.shards, input.substr(std::min(text.size() + 1, input.size())));
  }
}

}  // namespace parser_fuzzing
