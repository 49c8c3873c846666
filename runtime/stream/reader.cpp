#include "runtime/stream/reader.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include "jit/cpu/threads.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/stream/transfer.hpp"

namespace ingot::stream {
namespace {

// Copying a byte out of the system's cache takes about as long as this many primitives.
constexpr double work_per_byte = 4;
// A shorter window is read sooner than a thread starts.
constexpr dim_t least_early_bytes = 256 << 10;
// The system reads ahead within longer runs by itself, and at less cost than when it is told to.
constexpr dim_t longest_hinted_run = 1 << 20;
// A window that nothing took for this many rounds was a wrong guess.
constexpr dim_t most_rounds = 16;

// Runs that start this close together are picked out of longer reads.
constexpr dim_t close_pitch = 2048;
constexpr dim_t sieve_bytes = 32 << 10;

bool has_close_runs(const SourceWindow& window) {
  const auto& outer = window.footprint.outer;
  return window.source->prefers_long_reads() && !outer.empty() &&
         std::max(outer.back().stride, window.footprint.run) * window.element_bytes <= close_pitch;
}

// Serves short reads from its latest long one.
class Sieve {
 public:
  explicit Sieve(const SourceWindow& window)
      : source_(*window.source),
        length_(std::min(sieve_bytes,
                         window.element_bytes *
                             (window.footprint.run + (window.footprint.outer.back().count - 1) *
                                                         window.footprint.outer.back().stride))) {}

  void read(dim_t offset, std::span<std::byte> into) {
    if (offset < start_ || offset + std::ssize(into) > start_ + std::ssize(held_)) {
      start_ = offset;
      held_.resize(as_size(std::min(length_, source_.bytes() - offset)));
      source_.read(offset, held_);
    }
    std::copy_n(held_.begin() + (offset - start_), into.size(), into.begin());
  }

 private:
  const Source& source_;
  dim_t length_;
  dim_t start_ = 0;
  std::vector<std::byte> held_;
};

const RemoteSource* remote_of(const SourceWindow& window) {
  return dynamic_cast<const RemoteSource*>(window.source);
}

}  // namespace

class Reader::Reading {
 public:
  Reading(SourceWindow what, const RunOptions& run, dim_t when)
      : window(std::move(what)),
        round(when),
        run_(run),
        memory_(memory::allocate(window.bytes())) {}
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
    const double bytes = static_cast<double>(std::min(left * chunk_bytes, window.bytes()));
    cpu::share(left, cpu::workers_for(bytes * work_per_byte), [&](cpu::Tasks&) { read_chunks(); });
    if (early_.valid()) early_.get();
    if (passes_through()) {
      window.source->forget(window.footprint.start_of(0) * window.element_bytes, window.bytes());
    }
    return memory_;
  }

  const SourceWindow window;
  const dim_t round;

 private:
  dim_t chunks() const { return chunks_of(window.bytes()); }

  // Pages that would be evicted before their next use are best recycled at once.
  bool passes_through() const {
    return window.source->exceeds_cache() && window.footprint.runs() == 1;
  }

  // Lets the disk work on many short runs at once.
  void hint() const {
    const auto& [source, footprint, element_bytes] = window;
    const dim_t run_bytes = footprint.run * element_bytes;
    if (footprint.runs() == 1 || run_bytes > longest_hinted_run || has_close_runs(window)) return;
    for (dim_t run = 0; run < footprint.runs() && next_ < chunks() && !run_.stop.stop_requested();
         ++run) {
      source->expect(footprint.start_of(run) * element_bytes, run_bytes);
    }
  }

  void read_chunks() {
    std::optional<Sieve> sieve;
    if (has_close_runs(window)) sieve.emplace(window);
    for (dim_t chunk = next_++; chunk < chunks(); chunk = next_++) {
      each_run(window.footprint, window.element_bytes, chunk, run_,
               [&](dim_t from, dim_t to, std::size_t bytes) {
                 const std::span into(memory_->host() + to, bytes);
                 sieve ? sieve->read(from, into) : window.source->read(from, into);
               });
    }
  }

  const RunOptions& run_;
  MemoryPtr memory_;
  std::atomic<dim_t> next_ = 0;
  std::future<void> early_;
};

Reader::Reader(const RunOptions& run, dim_t budget) : run_(run), budget_(budget) {}
Reader::~Reader() = default;

void Reader::expect(std::span<const SourceWindow> windows) {
  ++round_;
  ahead_.remove_if([&](const Reading& reading) { return round_ - reading.round > most_rounds; });
  dim_t room = budget_;
  for (const Reading& reading : ahead_) room -= reading.window.bytes();
  for (const SourceWindow& window : windows) {
    if (window.bytes() < least_early_bytes || window.bytes() > room ||
        remote_of(window) != nullptr || std::ranges::count(ahead_, window, &Reading::window) > 0) {
      continue;
    }
    ahead_.emplace_back(window, run_, round_).start();
    room -= window.bytes();
  }
}

MemoryPtr Reader::take(const SourceWindow& window) {
  if (const RemoteSource* const remote = remote_of(window)) return remote->window(window.footprint);
  const auto early = std::ranges::find(ahead_, window, &Reading::window);
  if (early == ahead_.end()) return Reading(window, run_, round_).finish();
  MemoryPtr memory = early->finish();
  ahead_.erase(early);
  return memory;
}

}  // namespace ingot::stream
