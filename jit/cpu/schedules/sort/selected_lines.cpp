// Only the keys of a line are computed, a chunk at a time, and then the fields of the winners.
#include "jit/cpu/schedules/sort/chunk_minimum.hpp"
#include "jit/cpu/schedules/sort/launch.hpp"
#include "jit/cpu/scratch.hpp"
#include "jit/cpu/sorting/least_keys.hpp"
#include "jit/cpu/sorting/shared_sort.hpp"

namespace ingot::cpu::sorting {
namespace {

constexpr dim_t tasks_per_worker = 4;
// A piece of a line has at least so many elements for each that is wanted.
constexpr dim_t least_piece_selectivity = 256;
constexpr double work_of_selecting = 4;

template <class Key>
class SelectedLines final : public SortLaunch {
 public:
  SelectedLines(const jit::Kernel& kernel, const jit::Geometry& geometry)
      : SortLaunch(kernel, geometry),
        begin_(geometry.output_begin),
        wanted_(geometry.output_end),
        minimum_(kernel, geometry),
        keys_(kernel, geometry, 1, chunk_length),
        winners_(kernel, geometry, feed_count(), 1) {}

  std::string_view run(const jit::Arguments& arguments) const override {
    const RunArguments run{arguments, executor()};
    if (length_ >= 2 * chunk_length) minimum_.routine().prepare(run.executor, lines_ * length_);
    keys_.routine().prepare(run.executor, lines_ * length_);
    winners_.routine().prepare(run.executor, lines_ * wanted_);
    const Cursor origin(kernel_, arguments);
    const int workers = workers_at(work_of_selecting);
    if (const dim_t pieces = pieces_for(workers); pieces > 1) {
      for (dim_t line = 0; line < lines_; ++line) select_shared(run, origin, line, pieces, workers);
    } else {
      const auto work = [&](Tasks& tasks) {
        LeastKeys<Key> least(wanted_);
        while (const auto line = tasks.next()) {
          least.clear();
          search(run, origin, *line, 0, length_, least);
          write(run, origin, *line, least.positions());
        }
      };
      share(lines_, workers, std::cref(work));
    }
    return keys_.routine().executor_name(run.executor);
  }

  // Twice the wanted keys, positions and indices, in vectors that may be half empty.
  dim_t scratch_bytes() const override {
    const dim_t pieces = pieces_for(threads());
    return (pieces > 1 ? 2 * pieces : std::min<dim_t>(lines_, threads())) * wanted_ * 96;
  }

 private:
  dim_t pieces_for(int workers) const {
    if (workers == 1 || lines_ >= tasks_per_worker * workers) return 1;
    return std::min(tasks_per_worker * workers,
                    length_ / std::max(wanted_ * least_piece_selectivity, 4 * chunk_length));
  }

  void select_shared(const RunArguments& run, const Cursor& origin, dim_t line, dim_t pieces,
                     int workers) const {
    std::vector found(as_size(pieces), LeastKeys<Key>(wanted_));
    const dim_t piece = round_up(ceil_div(length_, pieces), cache_line);
    Workers{workers}.each(pieces, [&](dim_t i) {
      search(run, origin, line, i * piece, std::min((i + 1) * piece, length_), found[as_size(i)]);
    });
    for (const LeastKeys<Key>& later : std::span(found).subspan(1)) found[0].add(later);
    write(run, origin, line, found[0].positions());
  }

  void search(const RunArguments& run, const Cursor& origin, dim_t line, dim_t first, dim_t end,
              LeastKeys<Key>& least) const {
    const Scratch staged(keys_.scratch_bytes());
    const Cursor start = minimum_.line(origin, line);
    // While most chunks hold a candidate, it does not pay to look at their minimum first.
    for (const dim_t crowded = first + wanted_ * chunk_length; first < end; first += chunk_length) {
      const dim_t count = std::min(chunk_length, end - first);
      if (first >= crowded && count == chunk_length &&
          !least.admits(minimum_.of<Key>(run, start, first)))
        continue;
      keys_.stage(run, origin, line * length_ + first, count, staged.data());
      least.add({keys_.feed<Key>(staged.data(), 0), as_size(count)}, first);
    }
  }

  void write(const RunArguments& run, const Cursor& origin, dim_t line,
             std::span<const dim_t> positions) const {
    if (fields_ == Fields::position)
      return output_.write(origin, line, 1, 0,
                           [=](dim_t, dim_t r) { return positions[as_size(r)]; });
    const dim_t fields = static_cast<dim_t>(feed_count()) - 1;
    const Scratch staged(winners_.scratch_bytes()), scratch(wanted_ * fields * 8);
    auto* const values = reinterpret_cast<dim_t*>(scratch.data());
    for (dim_t r = begin_; r < wanted_; ++r) {
      winners_.stage(run, origin, line * length_ + positions[as_size(r)], 1, staged.data());
      each_field(winners_, staged.data(),
                 [&](dim_t field, const auto* value) { values[r * fields + field] = *value; });
    }
    for (dim_t field = 0; field < fields; ++field)
      output_.write(origin, line, 1, field,
                    [=](dim_t, dim_t r) { return values[r * fields + field]; });
  }

  dim_t begin_;
  dim_t wanted_;
  ChunkMinimum minimum_;
  Feeds keys_;
  Feeds winners_;
};

}  // namespace

std::unique_ptr<jit::Launch> select_from_lines(const jit::Kernel& kernel,
                                               const jit::Geometry& geometry) {
  return make_launch<SelectedLines>(kernel, geometry);
}

}  // namespace ingot::cpu::sorting
