// For the patterns whose write positions depend on data. The body is staged a chunk at a time with
// vector code, and plain loops, which no executor could improve on, do the writing.
#pragma once

#include <algorithm>
#include <utility>

#include "jit/cpu/caches.hpp"
#include "jit/cpu/scratch.hpp"
#include "jit/cpu/stager.hpp"
#include "jit/cpu/threads.hpp"

namespace ingot::cpu {

using TwoWords = std::array<std::uint64_t, 2>;

/// Calls `use` with a stored element's type, and that of the feed it is cut from.
template <class Use>
void by_size(ir::Storage storage, Use use) {
  switch (size_of(storage)) {
    case 1: return use(std::uint8_t{}, std::uint32_t{});
    case 2: return use(std::uint16_t{}, std::uint32_t{});
    case 4: return use(std::uint32_t{}, std::uint32_t{});
    case 8: return use(std::uint64_t{}, std::uint64_t{});
    default: return use(TwoWords{}, TwoWords{});
  }
}

class Chunks {
 public:
  static constexpr dim_t length = 1024;
  /// How many positions ahead to prefetch slots that are scattered.
  static constexpr dim_t slots_ahead = 16;

  struct Stream {
    Place start;
    dim_t unit;
  };

  /// The staged feeds of consecutive positions.
  struct Chunk {
    const Stager& stager;
    std::byte* scratch;
    dim_t count;
    int worker;
    dim_t task;
    /// Where the next chunk starts in each contiguous input, until it has been prefetched.
    std::span<const Stream> ahead;
    /// Its first position.
    dim_t first_position = 0;

    template <class T>
    const T* feed(std::size_t i) const {
      return reinterpret_cast<const T*>(stager.feed(scratch, i));
    }

    /// Whether a feed names slots all over a row that is too long for a core's cache. A chunk that
    /// stays near its first slot is most likely sorted.
    bool is_scattered(std::size_t slot_feed, dim_t slots, dim_t slot_bytes) const {
      const dim_t cached = caches().second / 2 / slot_bytes;
      const auto* const at = feed<dim_t>(slot_feed);
      const auto is_near = [&](dim_t i) { return std::abs(at[i] - at[0]) < cached / 8; };
      return slots > cached && !(is_near(count / 2) && is_near(count - 1));
    }

    /// Calls `visit` with each of 0 ... count - 1, from four places in turn. Where neighbours add
    /// to the same bin, as sorted ids do, each addition would otherwise wait for the one before.
    template <class Visit>
    void in_any_order(Visit visit) {
      constexpr dim_t places = 4;
      constexpr dim_t steps = 4;
      const std::span<const Stream> streams = std::exchange(ahead, {});
      const dim_t whole = count == length ? length : 0;
      for (dim_t first = 0; first < whole / places; first += steps) {
        // Memory would otherwise be idle while this loop runs.
        for (const auto [start, unit] : streams) {
          const Place next = start + first * places * unit;
          __builtin_prefetch(std::bit_cast<const void*>(next));
          __builtin_prefetch(std::bit_cast<const void*>(next + places * steps / 2 * unit));
        }
        for (dim_t i = first; i < first + steps; ++i) {
#pragma GCC unroll 4
          for (dim_t place = 0; place < places; ++place) visit(i + place * (length / places));
        }
      }
      for (dim_t i = whole, end = count; i < end; ++i) visit(i);
    }
  };

  /// `kernel` must outlive it.
  Chunks(const jit::Kernel& kernel, const jit::Geometry& geometry)
      : elements_(volume(geometry.kept)),
        task_length_(std::max(least_task, round_up(ceil_div(elements_, most_tasks), length))),
        work_(static_cast<double>(elements_) * (work_per_element(kernel) + 16)),
        stager_(kernel, unit_axis(kernel), geometry.kept, 0, 1, length) {
    for (std::size_t i = 0; i < kernel.inputs.size(); ++i) {
      if (kernel.inputs[i] && is_contiguous(geometry.kept, i))
        contiguous_.emplace_back(i, size_of(*kernel.inputs[i]));
    }
  }

  const Routine& routine() const { return stager_.routine(); }
  dim_t elements() const { return elements_; }
  dim_t tasks() const { return ceil_div(elements_, task_length_); }
  /// Whether the positions walk that input's elements in order.
  bool reads_in_order(std::size_t input) const {
    return std::ranges::count(contiguous_, input, &std::pair<std::size_t, dim_t>::first) > 0;
  }
  /// How many threads are worth starting.
  int workers() const { return workers_for(work_); }

  /// Calls `use` with each chunk. Those of a task come in order, and so do all with one worker.
  /// Unless it `stages`, they have no feeds.
  template <class Use>
  void for_each(const RunArguments& run, const Cursor& origin, int workers, Use use,
                bool stages = true) const {
    const auto take = [&](const Scratch& scratch, int worker, dim_t task) {
      SmallBuffer<Stream, 8> ahead(contiguous_.size());
      const dim_t end = std::min(elements_, (task + 1) * task_length_);
      for (dim_t first = task * task_length_; first < end; first += length) {
        const dim_t count = std::min(length, end - first);
        if (stages) stager_.stage(run, origin, 1, first, count, scratch.data());
        for (std::size_t i = 0; i < contiguous_.size(); ++i) {
          const auto [input, unit] = contiguous_[i];
          ahead[i] = {origin[input] + (first + count) * unit, unit};
        }
        Chunk chunk{stager_, scratch.data(), count, worker, task, ahead.span(), first};
        use(chunk);
      }
    };
    if (elements_ <= task_length_) return take(Scratch(stager_.scratch_bytes()), 0, 0);
    const auto work = [&](Tasks& tasks) {
      const Scratch scratch(stager_.scratch_bytes());
      while (const auto task = tasks.next()) take(scratch, tasks.worker(), *task);
    };
    share(tasks(), workers, std::cref(work));
  }

 private:
  static constexpr dim_t least_task = 16 * length;
  static constexpr dim_t most_tasks = 4096;

  static bool is_contiguous(const jit::Axes& axes, std::size_t input) {
    dim_t stride = 1;
    for (std::size_t i = axes.size(); i-- > 0; stride *= axes[i].extent) {
      if (axes[i].strides[input] != stride) return false;
    }
    return true;
  }

  dim_t elements_;
  dim_t task_length_;
  double work_;
  Stager stager_;
  // The inputs that the positions walk in order, and the bytes of their elements.
  std::vector<std::pair<std::size_t, dim_t>> contiguous_;
};

}  // namespace ingot::cpu
