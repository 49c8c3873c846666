// A member that is one deflate stream, which can be entered only where it has been before. So it is
// read as chunks, and the inflater's state at the start of each is kept.
#include <fmt/core.h>

#include <atomic>
#include <cmath>
#include <set>

#include "jit/support/fork_safe_mutex.hpp"
#include "runtime/exec/monitor.hpp"
#include "runtime/io/elements.hpp"
#include "runtime/io/npz/member.hpp"
#include "runtime/io/opened.hpp"
#include "runtime/io/recent_chunks.hpp"
#include "runtime/storage/chunks.hpp"

namespace ingot::io::npz {
namespace {

constexpr dim_t least_chunk_bytes = 1 << 20;
constexpr dim_t buffer_bytes = 128 << 10;

// Each chunk is a run of the stream. It is about as large as all the kept states together, so that
// memory grows only with the square root of the member's size.
storage::ChunkGrid grid_of(const NpyHeader& header) {
  const Shape shape = stored_shape(header);
  storage::ChunkGrid grid{{shape.begin(), shape.end()}, {}, size_of(header.dtype)};
  const double balanced =
      std::sqrt(static_cast<double>(data_bytes(header)) * Inflater::state_bytes);
  dim_t room = std::max(least_chunk_bytes, static_cast<dim_t>(balanced)) / grid.element_bytes;
  grid.chunk = grid.extents;
  for (std::size_t axis = grid.rank(); axis-- > 0;) {
    if (grid.extents[axis] > room) grid.chunk[axis] = floor_power_of_two(room);
    room = std::max<dim_t>(room / grid.extents[axis], 1);
  }
  return grid;
}

class DeflatedSource final : public storage::ChunkSource {
 public:
  explicit DeflatedSource(Member member)
      : ChunkSource({grid_of(member.header), buffer_bytes, member.label}),
        member_(std::move(member)) {}

  void decode(dim_t number, std::span<std::byte> into, std::span<std::byte> scratch,
              const std::stop_token& stop) const override {
    labelled(label, [&] {
      const Wish wish(*this, number);
      while (const std::optional<dim_t> earlier = next_to_skip(number)) {
        const Wish other(*this, *earlier, std::adopt_lock);
        exec::check_stop({stop});
        inflate(*earlier, into, scratch);
      }
      const std::span elements = inflate(number, into, scratch);
      normalise(elements, member_.header);
      std::ranges::fill(into.subspan(elements.size()), std::byte{0});
    });
  }

  // The system reads ahead in the stream by itself.
  void expect(dim_t /*number*/) const override {}

  std::string sample(dim_t /*number*/, dim_t /*most_bytes*/) const override {
    return std::to_string(member_.entry.crc);
  }

 private:
  // The stream at the start of a chunk, and the CRC up to there.
  struct Place {
    std::unique_ptr<Inflater> inflater;
    std::uint32_t crc = 0;
  };

  // Says that a thread is going to inflate the chunk, so that others wait for it and do not.
  class Wish {
   public:
    Wish(const DeflatedSource& source, dim_t number, std::adopt_lock_t /*is_noted*/)
        : source_(source), number_(number) {}
    Wish(const DeflatedSource& source, dim_t number) : Wish(source, number, std::adopt_lock) {
      const std::lock_guard lock(members_mutex());
      // A forked child lacks the threads that had the earlier ones.
      if (std::exchange(source.generation_, fork_generation()) != fork_generation())
        source.wished_.clear();
      source.wished_.insert(number);
    }
    Wish(const Wish&) = delete;
    Wish& operator=(const Wish&) = delete;
    ~Wish() {
      const std::lock_guard lock(members_mutex());
      source_.wished_.extract(number_);
      ++source_.wishes_ended_;
      source_.wishes_ended_.notify_all();
    }

   private:
    const DeflatedSource& source_;
    dim_t number_;
  };

  // Gives a chunk that this thread must inflate to reach `number`, as a wish, or none once it can.
  std::optional<dim_t> next_to_skip(dim_t number) const {
    std::unique_lock lock(members_mutex());
    const auto furthest = [&] { return std::ssize(places_); };
    while (furthest() < number && wished_.contains(furthest())) {
      const unsigned ended = wishes_ended_;
      lock.unlock();
      wishes_ended_.wait(ended);
      lock.lock();
    }
    if (furthest() >= number) return std::nullopt;
    return *wished_.insert(furthest());
  }

  // Where the chunk starts among the elements' bytes, or where they end for one past the last.
  dim_t start_of(dim_t number) const {
    dim_t start = 0, stride = grid.element_bytes;
    for (std::size_t axis = grid.rank(); axis-- > 0; number /= grid.count(axis)) {
      start += number % grid.count(axis) * grid.chunk[axis] * stride;
      stride *= grid.extents[axis];
    }
    return start + number * stride;
  }

  void advance(Place& place, std::span<std::byte> into, std::span<std::byte> scratch) const {
    const ReadAt read = stored_bytes_of(*member_.file, member_.entry);
    if (place.inflater->inflate(read, scratch, into) < std::ssize(into)) {
      throw FileProblem(fmt::format("it is damaged: it inflates to less than its stated {} bytes",
                                    member_.entry.bytes));
    }
    place.crc = module().crc(place.crc, into);
  }

  Place place_of(dim_t number, std::span<std::byte> scratch) const {
    if (number > 0) {
      const std::lock_guard lock(members_mutex());
      const Place& kept = places_[as_size(number - 1)];
      return {kept.inflater->copy(), kept.crc};
    }
    Place first{module().start_inflating()};
    std::vector<std::byte> header(as_size(member_.header_bytes()));
    advance(first, header, scratch);
    return first;
  }

  void check_end(const Place& place, std::span<std::byte> scratch) const {
    std::array<std::byte, 1> more{};
    if (place.inflater->inflate(stored_bytes_of(*member_.file, member_.entry), scratch, more) > 0) {
      throw FileProblem(fmt::format("it is damaged: it inflates beyond its stated {} bytes",
                                    member_.entry.bytes));
    }
    check_crc(member_.entry, place.crc);
  }

  // Gives the part of `into` that the chunk fills.
  std::span<std::byte> inflate(dim_t number, std::span<std::byte> into,
                               std::span<std::byte> scratch) const {
    const dim_t end = start_of(number + 1);
    const std::span elements = into.first(as_size(end - start_of(number)));
    Place place = place_of(number, scratch);
    advance(place, elements, scratch);
    if (end == data_bytes(member_.header)) {
      check_end(place, scratch);
    } else if (const std::lock_guard lock(members_mutex()); number == std::ssize(places_)) {
      places_.push_back(std::move(place));
    }
    return elements;
  }

  Member member_;
  /// At the end of each chunk that has been inflated.
  mutable std::vector<Place> places_;
  mutable std::multiset<dim_t> wished_;
  mutable int generation_ = fork_generation();
  /// Waited on, since a condition variable would not survive a fork with waiters.
  mutable std::atomic<unsigned> wishes_ended_ = 0;
};

}  // namespace

std::shared_ptr<storage::ChunkSource> deflated_source(Member member) {
  return keeping_recent(std::make_shared<DeflatedSource>(std::move(member)));
}

}  // namespace ingot::io::npz
