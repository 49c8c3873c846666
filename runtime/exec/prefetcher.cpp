#include "runtime/exec/prefetcher.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include "jit/cpu/threads.hpp"
#include "runtime/exec/transfer.hpp"
#include "runtime/memory/pool.hpp"

namespace ingot::exec {
namespace {

// Copying a byte out of the system's cache takes about as long as this many instructions.
constexpr double work_per_byte = 4;
// A shorter tile is read sooner than a thread starts.
constexpr dim_t least_early_bytes = 256 << 10;
// The system reads ahead within longer runs by itself, and at less cost than when it is told to.
constexpr dim_t longest_hinted_run = 1 << 20;
// A tile that nothing took for this many rounds was a wrong guess.
constexpr dim_t most_rounds = 16;

// Runs that start this close together are picked out of longer reads.
constexpr dim_t close_pitch = 2048;
constexpr dim_t sieve_bytes = 32 << 10;

bool has_close_runs(const SourceTile& tile) {
  const auto& outer = tile.footprint.outer;
  return !outer.empty() &&
         std::max(outer.back().stride, tile.footprint.run) * tile.element_bytes <= close_pitch;
}

// Serves short reads from its latest long one.
class Sieve {
 public:
  explicit Sieve(const SourceTile& tile)
      : source_(*tile.source),
        length_(std::min(
            sieve_bytes,
            tile.element_bytes * (tile.footprint.run + (tile.footprint.outer.back().count - 1) *
                                                           tile.footprint.outer.back().stride))) {}

  void read(dim_t offset, std::span<std::byte> into) {
    if (offset < start_ || offset + std::ssize(into) > start_ + std::ssize(held_)) {
      start_ = offset;
      held_.resize(as_size(std::min(length_, source_.bytes() - offset)));
      source_.read(offset, held_);
    }
    std::copy_n(held_.begin() + (offset - start_), into.size(), into.begin());
  }

 private:
  const storage::Source& source_;
  dim_t length_;
  dim_t start_ = 0;
  std::vector<std::byte> held_;
};

}  // namespace

class Prefetcher::Reading {
 public:
  Reading(SourceTile what, const RunOptions& run, dim_t when)
      : tile(std::move(what)), round(when), run_(run), memory_(memory::allocate(tile.bytes())) {}
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  // The future then waits for at most one more chunk.
  ~Reading() { next_ = chunks(); }

  void start() {
    // Deferred only if no thread can start.
    early_ = std::async(std::launch::async | std::launch::deferred, [this] {
      hint();
      read_chunks();
    });
  }

  MemoryPtr finish() {
    if (!early_.valid()) hint();
    // A second reader would break the order that the system reads ahead in.
    if (early_.valid() && passes_through()) early_.wait();
    const dim_t left = std::max<dim_t>(chunks() - next_, 0);
    const double bytes = static_cast<double>(std::min(left * chunk_bytes, tile.bytes()));
    cpu::share(left, cpu::workers_for(bytes * work_per_byte), [&](cpu::Tasks&) { read_chunks(); });
    if (early_.valid()) early_.get();
    if (passes_through()) {
      tile.source->forget(tile.footprint.start_of(0) * tile.element_bytes, tile.bytes());
    }
    return memory_;
  }

  const SourceTile tile;
  const dim_t round;

 private:
  dim_t chunks() const { return chunks_of(tile.bytes()); }

  // Pages that would be evicted before their next use are best recycled at once.
  bool passes_through() const { return tile.source->exceeds_cache() && tile.footprint.runs() == 1; }

  // Lets the disk work on many short runs at once.
  void hint() const {
    const auto& [source, footprint, element_bytes] = tile;
    const dim_t run_bytes = footprint.run * element_bytes;
    if (footprint.runs() == 1 || run_bytes > longest_hinted_run || has_close_runs(tile)) return;
    for (dim_t run = 0; run < footprint.runs() && next_ < chunks() && !run_.stop.stop_requested();
         ++run) {
      source->expect(footprint.start_of(run) * element_bytes, run_bytes);
    }
  }

  void read_chunks() {
    std::optional<Sieve> sieve;
    if (has_close_runs(tile)) sieve.emplace(tile);
    for (dim_t chunk = next_++; chunk < chunks(); chunk = next_++) {
      each_run(tile.footprint, tile.element_bytes, chunk, run_,
               [&](dim_t from, dim_t to, std::size_t bytes) {
                 const std::span into(memory_->host() + to, bytes);
                 sieve ? sieve->read(from, into) : tile.source->read(from, into);
               });
    }
  }

  const RunOptions& run_;
  MemoryPtr memory_;
  std::atomic<dim_t> next_ = 0;
  std::future<void> early_;
};

Prefetcher::Prefetcher(const RunOptions& run, dim_t budget) : run_(run), budget_(budget) {}
Prefetcher::~Prefetcher() = default;

void Prefetcher::expect(std::span<const SourceTile> tiles) {
  ++round_;
  ahead_.remove_if([&](const Reading& reading) { return round_ - reading.round > most_rounds; });
  dim_t room = budget_;
  for (const Reading& reading : ahead_) room -= reading.tile.bytes();
  for (const SourceTile& tile : tiles) {
    if (tile.bytes() < least_early_bytes || tile.bytes() > room ||
        std::ranges::count(ahead_, tile, &Reading::tile) > 0) {
      continue;
    }
    ahead_.emplace_back(tile, run_, round_).start();
    room -= tile.bytes();
  }
}

MemoryPtr Prefetcher::take(const SourceTile& tile) {
  const auto early = std::ranges::find(ahead_, tile, &Reading::tile);
  if (early == ahead_.end()) return Reading(tile, run_, round_).finish();
  MemoryPtr memory = early->finish();
  ahead_.erase(early);
  return memory;
}

}  // namespace ingot::exec
