#include "runtime/io/modules/zarr/metadata.hpp"

#include <algorithm>
#include <numeric>

#include "jit/support/integers.hpp"
#include "runtime/graph/strided.hpp"
#include "runtime/io/modules/zarr/types.hpp"

namespace ingot::zarr {
namespace {

constexpr std::size_t most_codecs = 4;

// Version 3 gives an extension as a name alone, or as an object with a name and a configuration.
Json name_in(const Json& extension) {
  return extension.is_string() ? extension : required(extension, "name");
}
const Json& options_in(const Json& extension) { return field(extension, "configuration"); }

// Whether the value is the second word. Null counts as the first.
bool is_second(const Json& object, const char* key, const char* first, const char* second) {
  const Json& value = field(object, key);
  if (!value.is_null() && value != first && value != second)
    refuse(R"(expected "{}" or "{}" for "{}", got {})", first, second, key, shown(value));
  return value == second;
}

const Json& list_in(const Json& object, const char* key) {
  const Json& list = field(object, key);
  if (!list.is_null() && !list.is_array())
    refuse("expected a list for \"{}\", got {}", key, shown(list));
  return list;
}

// Each of these formats describes itself, so the options play no part in decoding.
void add_codec(const Json& name, Metadata& metadata) {
  constexpr std::array<std::pair<std::string_view, Codec>, 5> known{{{"zstd", Codec::zstd},
                                                                     {"blosc", Codec::blosc},
                                                                     {"gzip", Codec::gzip},
                                                                     {"zlib", Codec::zlib},
                                                                     {"crc32c", Codec::crc32c}}};
  const auto found = std::ranges::find_if(known, [&](const auto& each) {
    return name == each.first ||
           (each.second != Codec::crc32c && name == fmt::format("numcodecs.{}", each.first));
  });
  if (found == known.end()) {
    refuse("it has the codec {} where Ingot takes only zstd, blosc, gzip, zlib and crc32c",
           shown(name));
  }
  if (metadata.codecs.size() == most_codecs)
    refuse("it has more than {} codecs that compress or check", most_codecs);
  metadata.codecs.push_back(found->second);
}

// A chunk of an empty axis may be empty too.
std::vector<dim_t> chunk_in(const Json& object, const char* key,
                            const std::vector<dim_t>& extents) {
  std::vector<dim_t> chunk = counts_in(object, key);
  if (chunk.size() != extents.size())
    refuse("it has {} axes, and its \"{}\" has {}", extents.size(), key, chunk.size());
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
    if (chunk[axis] == 0 && extents[axis] > 0) refuse("its \"{}\" has an extent of 0", key);
    chunk[axis] = std::max<dim_t>(chunk[axis], 1);
  }
  return chunk;
}

void read_shape(const Json& document, Metadata& metadata) {
  metadata.extents = counts_in(document, "shape");
  dim_t room = graph::max_elements;
  for (const dim_t extent : metadata.extents) room /= std::max<dim_t>(extent, 1);
  if (room == 0)
    refuse("its shape {} has more elements than an array can", shown(field(document, "shape")));
  metadata.order.resize(metadata.extents.size());
  std::iota(metadata.order.begin(), metadata.order.end(), 0);
}

void read_version_2(const Json& document, Metadata& metadata) {
  metadata.chunk = chunk_in(document, "chunks", metadata.extents);
  required(document, "order");
  if (is_second(document, "order", "C", "F")) std::ranges::reverse(metadata.order);
  metadata.has_prefix = false;
  metadata.separator = is_second(document, "dimension_separator", ".", "/") ? '/' : '.';
  for (const Json& filter : list_in(document, "filters"))
    add_codec(required(filter, "id"), metadata);
  if (const Json& compressor = field(document, "compressor"); !compressor.is_null())
    add_codec(required(compressor, "id"), metadata);
}

void transpose(const Json& options, Metadata& metadata) {
  const std::vector<std::size_t> before = metadata.order;
  const std::vector<dim_t> order = counts_in(options, "order");
  std::vector<dim_t> all(before.size());
  std::iota(all.begin(), all.end(), 0);
  if (!std::ranges::is_permutation(order, all))
    refuse("its transpose {} is no order of {} axes", shown(field(options, "order")), all.size());
  for (std::size_t i = 0; i < order.size(); ++i) metadata.order[i] = before[as_size(order[i])];
}

void read_index_codecs(const Json& options, Shards& shards) {
  const Json& codecs = list_in(options, "index_codecs");
  shards.has_checksum = codecs.size() == 2 && name_in(codecs[1]) == "crc32c";
  if (codecs.size() != (shards.has_checksum ? 2U : 1U) || name_in(codecs[0]) != "bytes")
    refuse("its shards' index has the codecs {}, not bytes and perhaps crc32c", shown(codecs));
  shards.is_index_swapped = is_second(options_in(codecs[0]), "endian", "little", "big");
  shards.is_index_first = is_second(options, "index_location", "end", "start");
}

// A shard sees the axes in the order that the codecs before it leave.
void read_shards(const Json& options, Metadata& metadata) {
  if (metadata.shards) refuse("it has shards within shards, which Ingot does not read");
  const std::vector<dim_t> inner = chunk_in(options, "chunk_shape", metadata.extents);
  Shards& shards = metadata.shards.emplace();
  shards.counts = shards.strides = inner;
  for (std::size_t i = inner.size(); i-- > 0;) {
    const std::size_t axis = metadata.order[i];
    if (metadata.chunk[axis] % inner[i] != 0)
      refuse("its chunks of {} do not divide its shards", shown(field(options, "chunk_shape")));
    shards.counts[axis] = metadata.chunk[axis] / inner[i];
    shards.strides[axis] = shards.chunks;
    metadata.chunk[axis] = inner[i];
    if (shards.counts[axis] > max_chunks_per_shard / shards.chunks)
      refuse("its shards have more than {} chunks", max_chunks_per_shard);
    shards.chunks *= shards.counts[axis];
  }
  read_index_codecs(options, shards);
}

void read_codecs(const Json& object, Metadata& metadata) {
  const Json& codecs = list_in(object, "codecs");
  auto next = codecs.begin();
  for (; next != codecs.end() && name_in(*next) == "transpose"; ++next)
    transpose(options_in(*next), metadata);
  if (next == codecs.end()) refuse("its codecs lack \"bytes\"");
  if (name_in(*next) == "sharding_indexed") {
    if (std::next(next) != codecs.end()) {
      refuse("it has the codec {} around whole shards, which Ingot does not read",
             shown(name_in(*std::next(next))));
    }
    read_shards(options_in(*next), metadata);
    return read_codecs(options_in(*next), metadata);
  }
  if (name_in(*next) != "bytes") {
    refuse("it has the codec {} where Ingot takes only transpose, bytes and sharding_indexed",
           shown(name_in(*next)));
  }
  metadata.is_swapped = is_second(options_in(*next), "endian", "little", "big");
  while (++next != codecs.end()) add_codec(name_in(*next), metadata);
}

void refuse_extensions(const Json& document) {
  constexpr std::array<std::string_view, 11> known{
      "zarr_format",         "node_type",  "shape",  "data_type",  "chunk_grid",
      "chunk_key_encoding",  "fill_value", "codecs", "attributes", "dimension_names",
      "storage_transformers"};
  for (const auto& [key, value] : document.items()) {
    if (std::ranges::count(known, key) == 0 && !value.is_null() &&
        field(value, "must_understand") != false)
      refuse("it has the extension {}, which Ingot lacks", shown(key));
  }
  if (const Json& transformers = list_in(document, "storage_transformers"); !transformers.empty())
    refuse("it has the storage transformers {}, which Ingot lacks", shown(transformers));
}

void read_version_3(const Json& document, Metadata& metadata) {
  refuse_extensions(document);
  const Json& grid = required(document, "chunk_grid");
  if (name_in(grid) != "regular")
    refuse("its grid of chunks is {}, and not \"regular\"", shown(name_in(grid)));
  metadata.chunk = chunk_in(options_in(grid), "chunk_shape", metadata.extents);
  const Json& keys = required(document, "chunk_key_encoding");
  metadata.has_prefix = name_in(keys) == "default";
  if (!metadata.has_prefix && name_in(keys) != "v2")
    refuse("its chunks have names of the kind {}, which Ingot lacks", shown(name_in(keys)));
  const char* const usual = metadata.has_prefix ? "/" : ".";
  const char* const other = metadata.has_prefix ? "." : "/";
  metadata.separator = *(is_second(options_in(keys), "separator", usual, other) ? other : usual);
  read_codecs(document, metadata);
}

Json document_in(std::string_view text, int version) {
  Json document = parse_object(text);
  if (const Json& found = required(document, "zarr_format"); found != version)
    refuse("expected {} for \"zarr_format\", got {}", version, shown(found));
  return document;
}

bool describes_group(const Json& document) {
  required(document, "node_type");
  return is_second(document, "node_type", "array", "group");
}

std::string codec_text(Codec codec, DType dtype) {
  switch (codec) {
    case Codec::zstd:
      return fmt::format(
          R"({{"name": "zstd", "configuration": {{"level": {}, "checksum": true}}}})", zstd_level);
    case Codec::blosc:
      return fmt::format(R"({{"name": "blosc", "configuration": {{"cname": "lz4", "clevel": {}, )"
                         R"("shuffle": "shuffle", "typesize": {}, "blocksize": 0}}}})",
                         blosc_level, size_of(dtype));
    case Codec::gzip:
    case Codec::zlib:
      return fmt::format(R"({{"name": "{}", "configuration": {{"level": {}}}}})",
                         codec == Codec::gzip ? "gzip" : "numcodecs.zlib", deflate_level);
    case Codec::crc32c: break;
  }
  return R"({"name": "crc32c"})";
}

}  // namespace

bool is_group(std::string_view text) { return describes_group(document_in(text, 3)); }

Metadata parse_metadata(std::string_view text, int version) {
  const Json document = document_in(text, version);
  if (version == 3 && describes_group(document)) refuse("it describes a group");
  Metadata metadata;
  read_type(document, version, metadata);
  read_shape(document, metadata);
  version == 3 ? read_version_3(document, metadata) : read_version_2(document, metadata);
  return metadata;
}

std::string metadata_text(const Metadata& metadata) {
  const DType dtype = metadata.dtype;
  const char* const zero = is_complex(dtype)    ? "[0.0, 0.0]"
                           : is_floating(dtype) ? "0.0"
                           : dtype == boolean   ? "false"
                                                : "0";
  std::string codecs;
  for (const Codec codec : metadata.codecs) codecs += ",\n    " + codec_text(codec, dtype);
  return fmt::format(R"({{
  "zarr_format": 3,
  "node_type": "array",
  "shape": {},
  "data_type": "{}",
  "chunk_grid": {{"name": "regular", "configuration": {{"chunk_shape": {}}}}},
  "chunk_key_encoding": {{"name": "default", "configuration": {{"separator": "/"}}}},
  "fill_value": {},
  "codecs": [
    {{"name": "bytes", "configuration": {{"endian": "little"}}}}{}
  ],
  "attributes": {{}}
}}
)",
                     Json(metadata.extents).dump(), type_name(dtype), Json(metadata.chunk).dump(),
                     zero, codecs);
}

}  // namespace ingot::zarr
