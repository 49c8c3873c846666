#include "runtime/io/zarr/source.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "jit/support/key.hpp"
#include "runtime/io/chunks.hpp"
#include "runtime/io/elements.hpp"
#include "runtime/memory/convert.hpp"

namespace ingot::zarr {
namespace {

dim_t scratch_for(const Metadata& metadata, dim_t chunk_bytes) {
  const std::vector<Codec>& codecs = metadata.codecs;
  const bool has_two_stages =
      codecs.size() > 1 && std::any_of(codecs.begin() + 1, codecs.end(),
                                       [](Codec codec) { return codec != Codec::crc32c; });
  const dim_t halves = codecs.empty() ? 0 : has_two_stages ? 2 : 1;
  return std::max(halves * most_stored_bytes(chunk_bytes),
                  metadata.shards ? metadata.shards->index_bytes() : 0);
}

std::vector<std::byte> fill_element(const Metadata& metadata) {
  const DType real = real_type(metadata.dtype);
  std::vector<std::byte> element(as_size(size_of(metadata.dtype)));
  for (dim_t part = 0; part < std::ssize(element) / size_of(real); ++part) {
    const auto [bits, is_f64] = metadata.fill[as_size(part)];
    const std::uint64_t word = is_f64 ? convert_word(bits, f64, real) : bits;
    std::memcpy(&element[as_size(part * size_of(real))], &word, as_size(size_of(real)));
  }
  return element;
}

class Source final : public storage::ChunkSource {
 public:
  Source(Chunked layout, const io::Descriptor& folder, const char* description, Metadata metadata)
      : ChunkSource(std::move(layout)),
        description_(description),
        metadata_(std::move(metadata)),
        fill_(fill_element(metadata_)),
        checked_(metadata_.shards ? 1024 : 0) {
    if (!folder_.duplicate(folder.get())) io::fail("open it");
  }

  void decode(dim_t number, std::span<std::byte> into, std::span<std::byte> scratch,
              const std::stop_token& /*stop*/) const override {
    with_file(number, [&](const Member& file, dim_t entry) {
      if (!file.exists()) require_array();
      if (file.exists() && !is_checked(file)) check_index(file, scratch);
      const std::optional<Stretch> stored = locate(file, entry);
      stored ? read(file, *stored, into, scratch) : io::fill_with(fill_, into);
    });
  }

  void expect(dim_t number) const override try {
    with_file(number, [&](const Member& file, dim_t entry) {
      const auto stored = is_checked(file) ? locate(file, entry) : std::nullopt;
      if (stored && stored->bytes <= most_stored_bytes(grid.chunk_bytes())) file.expect(*stored);
    });
  } catch (const IoError&) {  // NOLINT(bugprone-empty-catch): decoding it will tell.
  }

  std::string sample(dim_t number, dim_t most_bytes) const override {
    std::string bytes;
    with_file(number, [&](const Member& file, dim_t entry) {
      if (const auto stored = locate(file, entry))
        bytes = file.text({stored->offset, std::min(stored->bytes, most_bytes)});
    });
    return bytes;
  }

 private:
  // Calls `use` with the chunk's file, and its number in that file's index.
  template <class Use>
  void with_file(dim_t number, Use use) const {
    const std::vector<dim_t> stored = grid.index_of(number);
    std::vector<dim_t> index(metadata_.order.size());
    dim_t entry = 0;
    for (std::size_t i = 0; i < index.size(); ++i) {
      const std::size_t axis = metadata_.order[i];
      const dim_t count = metadata_.shards ? metadata_.shards->counts[axis] : 1;
      index[axis] = stored[i] / count;
      if (metadata_.shards) entry += stored[i] % count * metadata_.shards->strides[axis];
    }
    const std::string key = key_of(metadata_, index);
    io::labelled(label, [&] { naming_member(key, [&] { use(Member(folder_, key), entry); }); });
  }

  // Otherwise all the chunks of an array that is gone would read as its fill value.
  void require_array() const {
    if (faccessat(folder_.get(), description_, F_OK, 0) != 0)
      throw io::FileProblem("the array was removed or replaced after it was opened");
  }

  std::optional<Stretch> locate(const Member& file, dim_t entry) const {
    if (!file.exists()) return std::nullopt;
    if (!metadata_.shards) return file.whole();
    const Stretch index = module().locate_index(*metadata_.shards, file.whole().bytes);
    IndexEntry words{};
    file.read(index.offset + entry * Shards::entry_bytes, std::as_writable_bytes(std::span(words)));
    return module().locate_chunk(*metadata_.shards, words, file.whole().bytes);
  }

  static std::size_t identity_of(const Member& file) {
    const struct stat& status = file.status();
    Key key;
    key.add(status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    return std::hash<std::string_view>{}(key.bytes());
  }

  bool is_checked(const Member& file) const {
    if (!metadata_.shards) return true;
    const std::size_t identity = identity_of(file);
    return checked_[identity % checked_.size()] == identity;
  }

  void check_index(const Member& file, std::span<std::byte> scratch) const {
    const Stretch index = module().locate_index(*metadata_.shards, file.whole().bytes);
    file.read(index.offset, scratch.first(as_size(index.bytes)));
    module().check_index(*metadata_.shards, scratch.first(as_size(index.bytes)),
                         file.whole().bytes);
    const std::size_t identity = identity_of(file);
    checked_[identity % checked_.size()] = identity;
  }

  void read(const Member& file, Stretch stored, std::span<std::byte> into,
            std::span<std::byte> scratch) const {
    const bool is_plain = metadata_.codecs.empty();
    if (is_plain ? stored.bytes != std::ssize(into)
                 : stored.bytes > most_stored_bytes(std::ssize(into))) {
      throw io::FileProblem(fmt::format("it stores {} bytes for a chunk, whose elements have {}",
                                        stored.bytes, into.size()));
    }
    file.read(stored.offset, is_plain ? into : scratch.first(as_size(stored.bytes)));
    if (!is_plain) module().decode(metadata_.codecs, stored.bytes, scratch, into);
    io::normalise(into, {.dtype = metadata_.dtype, .swapped = metadata_.is_swapped});
  }

  io::Descriptor folder_;
  const char* description_;
  const Metadata metadata_;
  const std::vector<std::byte> fill_;
  // The identities of shards whose index is known to be sound, each at the place that it gives.
  mutable std::vector<std::atomic<std::size_t>> checked_;
};

}  // namespace

storage::ChunkGrid stored_grid(const Metadata& metadata) {
  if (metadata.extents.empty()) return {{1}, {1}, size_of(metadata.dtype)};
  storage::ChunkGrid grid{.element_bytes = size_of(metadata.dtype)};
  for (const std::size_t axis : metadata.order) {
    grid.extents.push_back(metadata.extents[axis]);
    grid.chunk.push_back(metadata.chunk[axis]);
  }
  return grid;
}

std::shared_ptr<storage::ChunkSource> source_of(const io::Descriptor& folder,
                                                const char* description, Metadata metadata,
                                                std::string label) {
  const storage::ChunkGrid grid = stored_grid(metadata);
  io::check_chunks(grid);
  storage::Chunked layout{grid, scratch_for(metadata, grid.chunk_bytes()), std::move(label)};
  return std::make_shared<Source>(std::move(layout), folder, description, std::move(metadata));
}

}  // namespace ingot::zarr
