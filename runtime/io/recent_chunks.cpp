#include "runtime/io/recent_chunks.hpp"

#include <cstdint>
#include <cstring>
#include <list>
#include <map>

#include "jit/support/fork_safe_mutex.hpp"

namespace ingot::io {
namespace {

constexpr dim_t most_bytes = dim_t{8} << 20;
constexpr dim_t entry_bytes = 256;

using Elements = std::shared_ptr<const std::vector<std::byte>>;

// The chunks that were used last. Each takes its room from its first use, but its elements are kept
// only from the second, so that a long pass copies and holds nothing.
class RecentChunks {
 public:
  struct Use {
    bool is_repeated = false;
    Elements elements{};
  };

  Use use(const storage::Chunked& source, dim_t number) {
    const Key key = key_of(source, number);
    const std::lock_guard lock(mutex_);
    if (const auto found = places_.find(key); found != places_.end()) {
      entries_.splice(entries_.begin(), entries_, found->second);
      return {true, entries_.front().elements};
    }
    const dim_t bytes = source.grid.chunk_bytes() + entry_bytes;
    if (bytes > most_bytes) return {};
    while (bytes_ + bytes > most_bytes) drop(places_.find(entries_.back().key));
    // Nothing changes until both allocations have succeeded.
    std::list<Entry> added{{key, bytes}};
    places_.emplace(key, added.begin());
    entries_.splice(entries_.begin(), added);
    bytes_ += bytes;
    return {};
  }

  void keep(const storage::Chunked& source, dim_t number, Elements elements) {
    const std::lock_guard lock(mutex_);
    if (const auto found = places_.find(key_of(source, number)); found != places_.end())
      found->second->elements = std::move(elements);
  }

  void forget(const storage::Chunked& source) {
    const Key first = key_of(source, 0);
    const std::lock_guard lock(mutex_);
    auto place = places_.lower_bound(first);
    while (place != places_.end() && place->first.first == first.first) drop(place++);
  }

 private:
  using Key = std::pair<std::uintptr_t, dim_t>;
  struct Entry {
    Key key;
    dim_t bytes;
    Elements elements{};
  };
  using Places = std::map<Key, std::list<Entry>::iterator>;

  static Key key_of(const storage::Chunked& source, dim_t number) {
    return {reinterpret_cast<std::uintptr_t>(&source), number};
  }

  void drop(Places::iterator place) {
    bytes_ -= place->second->bytes;
    entries_.erase(place->second);
    places_.erase(place);
  }

  ForkSafeMutex mutex_;
  /// The latest first.
  std::list<Entry> entries_;
  Places places_;
  dim_t bytes_ = 0;
};

RecentChunks& recent_chunks() {
  static auto* const instance = new RecentChunks;
  return *instance;
}

class KeepingSource final : public storage::ChunkSource {
 public:
  explicit KeepingSource(std::shared_ptr<ChunkSource> source)
      : ChunkSource(Chunked{source->grid, source->scratch_bytes, source->label}),
        source_(std::move(source)) {}
  ~KeepingSource() override { recent_.forget(*this); }

  void decode(dim_t number, std::span<std::byte> into, std::span<std::byte> scratch,
              const std::stop_token& stop) const override {
    const auto [is_repeated, elements] = recent_.use(*this, number);
    if (elements != nullptr) {
      std::memcpy(into.data(), elements->data(), elements->size());
      return;
    }
    source_->decode(number, into, scratch, stop);
    if (is_repeated) {
      recent_.keep(*this, number,
                   std::make_shared<std::vector<std::byte>>(into.begin(), into.end()));
    }
  }

  void expect(dim_t number) const override { source_->expect(number); }

  std::string sample(dim_t number, dim_t most) const override {
    return source_->sample(number, most);
  }

 private:
  std::shared_ptr<ChunkSource> source_;
  RecentChunks& recent_ = recent_chunks();
};

}  // namespace

std::shared_ptr<storage::ChunkSource> keeping_recent(std::shared_ptr<storage::ChunkSource> source) {
  return std::make_shared<KeepingSource>(std::move(source));
}

}  // namespace ingot::io
