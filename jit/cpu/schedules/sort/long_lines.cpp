// Each line is sorted in place, in the output itself if that has the size of what is sorted.
#include "jit/cpu/schedules/sort/launch.hpp"
#include "jit/cpu/scratch.hpp"
#include "jit/cpu/sorting/stable_order.hpp"
#include "jit/support/huge_pages.hpp"

namespace ingot::cpu::sorting {
namespace {

// Threads take a line each if there are this many for each of them, and the lines fit in cache.
constexpr dim_t lines_per_worker = 4;
constexpr dim_t longest_unshared_line = dim_t{1} << 20;

template <class Key>
class LongLines final : public SortLaunch {
 public:
  LongLines(const jit::Kernel& kernel, const jit::Geometry& geometry)
      : SortLaunch(kernel, geometry), feeds_(kernel, geometry, feed_count(), chunk_length) {}

  std::string_view run(const jit::Arguments& arguments) const override {
    const RunArguments run{arguments, executor()};
    feeds_.routine().prepare(run.executor, lines_ * length_);
    const Cursor origin(kernel_, arguments);
    const int workers = workers_at(work_of_sorting);
    const auto sort_lines = [&](const auto& next, const Workers& sharing) {
      const Scratch scratch(line_bytes());
      prefer_huge_pages(scratch.data(), line_bytes());
      while (const std::optional<dim_t> number = next()) {
        const Line line{run, origin, *number, sharing, scratch.data()};
        fields_ == Fields::element ? sort_elements(line) : sort_fields(line);
      }
    };
    if (lines_at_once(workers) > 1) {
      const auto work = [&](Tasks& tasks) { sort_lines([&] { return tasks.next(); }, {}); };
      share(lines_, workers, std::cref(work));
    } else {
      dim_t done = 0;
      sort_lines([&] { return done < lines_ ? std::optional(done++) : std::nullopt; },
                 {workers, arguments.watcher});
    }
    return feeds_.routine().executor_name(run.executor);
  }

  dim_t scratch_bytes() const override { return lines_at_once(threads()) * line_bytes(); }

 private:
  struct Line {
    const RunArguments& run;
    const Cursor& origin;
    dim_t number;
    const Workers& workers;
    std::byte* scratch;
  };

  dim_t lines_at_once(int workers) const {
    return length_ <= longest_unshared_line && lines_ >= lines_per_worker * workers ? workers : 1;
  }
  dim_t word_bytes() const { return fields_ == Fields::element ? sizeof(Key) : sizeof(dim_t); }
  bool sorts_in_output() const {
    return fields_ != Fields::any && output_.is_array_of(word_bytes());
  }
  bool packs_at_once() const { return sizeof(Key) == 4 && length_ <= most_packed_keys; }
  dim_t stored_fields() const {
    return fields_ == Fields::any ? static_cast<dim_t>(feed_count()) - 1 : 0;
  }

  // The words that are sorted, the fields and the keys, in that order.
  dim_t line_bytes() const {
    const bool stores_keys = fields_ != Fields::element && !packs_at_once();
    return length_ * ((sorts_in_output() ? 0 : word_bytes()) + stored_fields() * 8 +
                      (stores_keys ? dim_t{sizeof(Key)} : 0));
  }

  template <class Word>
  std::span<Word> words_of(const Line& line) const {
    std::byte* const start =
        sorts_in_output() ? output_.line(line.origin, line.number) : line.scratch;
    return {reinterpret_cast<Word*>(start), as_size(length_)};
  }

  // Calls `use(first, count, the staged feeds)` for each chunk of a run, in order.
  void each_chunk(const Line& line, dim_t start, dim_t total, const auto& use) const {
    const Scratch staged(feeds_.scratch_bytes());
    for (dim_t first = start; first < start + total; first += chunk_length) {
      const dim_t count = std::min(chunk_length, start + total - first);
      feeds_.stage(line.run, line.origin, line.number * length_ + first, count, staged.data());
      use(first, count, staged.data());
    }
  }

  void each_chunk(const Line& line, const auto& use) const {
    line.workers.each_run(length_,
                          [&](dim_t start, dim_t total) { each_chunk(line, start, total, use); });
  }

  void sort_elements(const Line& line) const {
    const KeyRoutines<Key>& code = routines<Key>();
    const std::span keys = words_of<Key>(line);
    std::vector<Ambiguous> runs(as_size(ceil_div(length_, run_length)));
    each_chunk(line, [&](dim_t first, dim_t count, std::byte* staged) {
      std::copy_n(feeds_.feed<Key>(staged, 0), count, keys.data() + first);
      const Ambiguous more = code.ambiguous(feeds_.feed<Key>(staged, 1), count, format_);
      Ambiguous& run = runs[as_size(first / run_length)];
      run = {run.zeros + more.zeros, run.nans + more.nans, run.loses_bits || more.loses_bits};
    });
    if (std::ranges::any_of(runs, &Ambiguous::loses_bits)) {
      sort_shared(keys, line.workers);
      decode_and_restore(line, keys, runs);
    } else {
      sort_shared<Key>(keys, line.workers, [&](std::span<Key> part) {
        code.decode(part.data(), std::ssize(part), format_);
      });
    }
    if (!sorts_in_output()) write(line, 0, [at = keys.data()](dim_t r) { return at[r]; });
  }

  // Only the runs that lose bits are read again.
  void decode_and_restore(const Line& line, std::span<Key> keys,
                          std::span<const Ambiguous> runs) const {
    std::vector<Restorer<Key>> restorers{Restorer<Key>(keys)};
    for (const Ambiguous& run : runs) restorers.emplace_back(Restorer(restorers.back())).skip(run);
    line.workers.each_run(length_, [&](dim_t first, dim_t count) {
      routines<Key>().decode(keys.data() + first, count, format_);
    });
    line.workers.each_run(length_, [&](dim_t start, dim_t total) {
      if (!runs[as_size(start / run_length)].loses_bits) return;
      Restorer<Key> restorer = restorers[as_size(start / run_length)];
      each_chunk(line, start, total, [&](dim_t, dim_t count, std::byte* staged) {
        restorer.take(feeds_.feed<Key>(staged, 0), feeds_.feed<Key>(staged, 1), count);
      });
    });
  }

  void sort_fields(const Line& line) const {
    const std::span words = words_of<dim_t>(line);
    dim_t* const fields =
        reinterpret_cast<dim_t*>(line.scratch) + (sorts_in_output() ? 0 : length_);
    Key* const keys = reinterpret_cast<Key*>(fields + stored_fields() * length_);
    each_chunk(line, [&](dim_t first, dim_t count, std::byte* staged) {
      each_field(feeds_, staged, [&](dim_t field, const auto* values) {
        std::copy_n(values, count, fields + field * length_ + first);
      });
      if (packs_at_once()) {
        pack_keys({feeds_.feed<std::int32_t>(staged, 0), as_size(count)}, first,
                  words.data() + first);
      } else {
        std::copy_n(feeds_.feed<Key>(staged, 0), count, keys + first);
      }
    });
    packs_at_once() ? order_packed(words, line.workers)
                    : order_lines<Key>({keys, words.size()}, length_, words.data(), line.workers);
    if (sorts_in_output()) return;
    const dim_t* const at = words.data();
    if (fields_ == Fields::position) write(line, 0, [=](dim_t r) { return at[r]; });
    for (dim_t field = 0; field < stored_fields(); ++field)
      write(line, field,
            [at, values = fields + field * length_](dim_t r) { return values[at[r]]; });
  }

  void write(const Line& line, dim_t field, const auto& value) const {
    output_.write(line.origin, line.number, 1, field, [=](dim_t, dim_t r) { return value(r); });
  }

  Feeds feeds_;
};

}  // namespace

std::unique_ptr<jit::Launch> sort_long_lines(const jit::Kernel& kernel,
                                             const jit::Geometry& geometry) {
  return make_launch<LongLines>(kernel, geometry);
}

}  // namespace ingot::cpu::sorting
