#include "runtime/io/hdf5/chunks.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "jit/support/fork_safe_mutex.hpp"
#include "jit/support/module.hpp"
#include "runtime/io/chunks.hpp"
#include "runtime/io/elements.hpp"
#include "runtime/io/modules/hdf5/module.hpp"

namespace ingot::io::hdf5 {
namespace {

bool is_in(const InputFile& file, const ChunkPlace& place) {
  return place.offset >= 0 && place.bytes >= 0 && place.bytes <= file.size() - place.offset;
}

// Where chunks are in the file. The server is asked for a page of them at a time.
class ChunkIndex {
 public:
  ChunkIndex(const ServedFile& file, const std::string& name) : file_(file), name_(name) {}

  ChunkPlace find(dim_t number) {
    if (const auto place = known(number)) return *place;
    const std::lock_guard asking(ServedFile::turn());
    if (const auto place = known(number)) return *place;
    const dim_t page = number / page_chunks;
    auto places = file_.ask(Command::locate, name_, page * page_chunks, page_chunks)
                      .take<std::vector<ChunkPlace>>();
    places.resize(page_chunks);
    const std::lock_guard lock(mutex());
    if (pages_.size() == most_pages) {
      pages_.clear();
      claims_.clear();
    }
    for (dim_t each = page * page_chunks; const ChunkPlace& place : places) claim(each++, place);
    return (pages_[page] = std::move(places))[as_size(number % page_chunks)];
  }

  std::optional<ChunkPlace> known(dim_t number) {
    const std::lock_guard lock(mutex());
    const auto page = pages_.find(number / page_chunks);
    if (page == pages_.end()) return std::nullopt;
    return page->second[as_size(number % page_chunks)];
  }

 private:
  static constexpr dim_t page_chunks = 64;
  static constexpr std::size_t most_pages = 1024;

  struct Claim {
    dim_t number;
    dim_t end;
  };

  // One for all, so that a forked child never inherits it locked.
  static std::mutex& mutex() {
    static auto& shared = *new ForkSafeMutex;
    return shared;
  }

  // A place outside the file is refused when its chunk is read.
  void claim(dim_t number, const ChunkPlace& place) {
    if (place.bytes == 0 || !is_in(*file_.file(), place)) return;
    const dim_t end = place.offset + place.bytes;
    if (const auto after = claims_.lower_bound(end); after != claims_.begin()) {
      const auto& [start, other] = *std::prev(after);
      if (other.end > place.offset && other.number != number) {
        throw FileProblem(fmt::format("it is damaged: the index has chunks that overlap at byte {}",
                                      std::max(start, place.offset)));
      }
    }
    claims_[place.offset] = {number, end};
  }

  const ServedFile& file_;
  const std::string& name_;
  std::map<dim_t, std::vector<ChunkPlace>> pages_;
  /// Of the chunks in those pages, by their offsets.
  std::map<dim_t, Claim> claims_;
};

class DatasetChunks final : public storage::ChunkSource {
 public:
  DatasetChunks(storage::Chunked layout, ServedFile file, std::string name, Dataset dataset)
      : ChunkSource(std::move(layout)),
        file_(std::move(file)),
        name_(std::move(name)),
        dataset_(std::move(dataset)) {}

  void decode(dim_t number, std::span<std::byte> into, std::span<std::byte> scratch,
              const std::stop_token& /*stop*/) const override {
    naming_chunk(number, [&] {
      dataset_.layout == Layout::converted ? convert(number, into) : read(number, into, scratch);
    });
    normalise(into, {.dtype = dataset_.dtype, .swapped = dataset_.swapped});
  }

  void expect(dim_t number) const override {
    const auto place = index_.known(number);
    if (place && is_in(*file_.file(), *place))
      file_.file()->read_ahead(place->offset, place->bytes);
  }

  std::string sample(dim_t number, dim_t most_bytes) const override {
    std::string bytes;
    naming_chunk(number, [&] {
      if (dataset_.layout == Layout::converted) {
        bytes = file_.ask(Command::convert, name_, number).take<std::string>();
        bytes.resize(std::min(bytes.size(), as_size(most_bytes)));
      } else if (const ChunkPlace place = find(number); place.bytes > 0) {
        bytes.resize(as_size(std::min(place.bytes, most_bytes)));
        file_.file()->read_all_at(place.offset, std::as_writable_bytes(std::span(bytes)));
      }
    });
    return bytes;
  }

 private:
  template <class Action>
  void naming_chunk(dim_t number, Action action) const {
    try {
      action();
    } catch (const FileProblem& problem) {
      throw IoError(fmt::format("{}: chunk ({}): {}", label, fmt::join(grid.index_of(number), ", "),
                                problem.what()));
    }
  }

  ChunkPlace find(dim_t number) const {
    const ChunkPlace place = index_.find(number);
    if (!is_in(*file_.file(), place)) throw FileProblem("it reaches past the end of the file");
    return place;
  }

  void read(dim_t number, std::span<std::byte> into, std::span<std::byte> scratch) const {
    const ChunkPlace place = find(number);
    if (place.bytes == 0) return fill_with(std::as_bytes(std::span(dataset_.fill)), into);
    std::vector<dim_t> filters;
    for (std::uint32_t skipped = place.skipped; const dim_t filter : dataset_.filters) {
      if ((std::exchange(skipped, skipped >> 1) & 1) == 0) filters.push_back(filter);
    }
    const auto read_stored = [&](std::span<std::byte> bytes) {
      file_.file()->read_all_at(place.offset, bytes);
    };
    module().decode({place.bytes, grid.element_bytes, filters, read_stored}, into, scratch);
  }

  void convert(dim_t number, std::span<std::byte> into) const {
    Message reply = file_.ask(Command::convert, name_, number);
    const auto bytes = reply.take<std::string_view>();
    if (bytes.size() != into.size()) throw FileProblem("the file changed after it was opened");
    std::memcpy(into.data(), bytes.data(), bytes.size());
  }

  ServedFile file_;
  std::string name_;
  Dataset dataset_;
  mutable ChunkIndex index_{file_, name_};
};

}  // namespace

const Module& module() {
  static const auto* const loaded = static_cast<const Module*>(load_module("hdf5"));
  return *loaded;
}

std::shared_ptr<storage::ChunkSource> chunk_source(const ServedFile& file, std::string name,
                                                   Dataset dataset, std::string label) {
  storage::ChunkGrid grid{dataset.extents, dataset.chunk, size_of(dataset.dtype)};
  if (grid.rank() == 0) grid.extents = grid.chunk = {1};
  check_chunks(grid);
  // A converted chunk needs none, but this has its reply counted against the memory limit.
  const dim_t scratch = dataset.layout == Layout::converted
                            ? grid.chunk_bytes()
                            : scratch_for(grid.chunk_bytes(), std::ssize(dataset.filters));
  return std::make_shared<DatasetChunks>(storage::Chunked{grid, scratch, std::move(label)}, file,
                                         std::move(name), std::move(dataset));
}

}  // namespace ingot::io::hdf5
