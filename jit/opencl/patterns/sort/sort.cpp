// A merge sort of keys with their positions. A work-group sorts a *tile* in local memory: several
// short lines, or one run of a long line. Each further launch merges pairs of runs, a tile of the
// result to a work-group. A run keeps only as many entries as the output wants.
#include "ingot/error.hpp"
#include "jit/opencl/patterns/schedule.hpp"
#include "jit/opencl/patterns/sort/merging.hpp"
#include "jit/support/bytes_text.hpp"

namespace ingot::opencl {
namespace {

using sorting::item_entries;

dim_t entry_words(const Problem& problem) {
  const bool has_short_positions = problem.geometry.inner[0].extent < dim_t{1} << 32;
  return has_short_positions && feed_types(problem.kernel)[0] == ir::Type::i32 ? 1 : 2;
}

class Sort final : public Schedule {
 public:
  explicit Sort(const Problem& problem)
      : problem_(problem),
        length_(problem.geometry.inner[0].extent),
        wanted_(problem.geometry.output_end),
        words_(entry_words(problem)),
        size_(std::max<dim_t>(problem.group_size(item_entries * words_ * word_bytes), 1)),
        tile_(size_ * item_entries),
        line_entries_(std::min(length_, ceil_div(length_, tile_) * std::min(tile_, wanted_))),
        tiles_{
            .name = "sort_tiles",
            .scratch = {"target"},
            .words = {"first", "first_line", "lines", "runs", "shift", "pitch", "begin", "wanted"},
            .group_size = size_,
            .divisors = {"runs"}},
        merge_{.name = "merge_runs",
               .scratch = {"origin", "target"},
               .words = {"first", "tiles", "pairs", "span", "pitch", "elements", "wanted"},
               .group_size = size_,
               .has_operands = false,
               .divisors = {"tiles", "pairs"}},
        results_{.name = "write_sorted",
                 .scratch = {"origin"},
                 .words = {"first", "count", "first_line", "pitch", "begin", "ranks"},
                 .group_size = problem.group_size(),
                 .divisors = {"ranks"}} {
    lines_ = volume(problem.geometry.kept);
    if (!is_long()) return;
    lines_ = std::min(lines_,
                      problem.units_per_launch(length_, 2 * line_entries_ * words_ * word_bytes));
  }

  void write(SourceWriter& source) const override {
    sorting::write_functions(source, words_);
    source.entry_point(tiles_, [&] { write_tiles(source); });
    if (!is_long()) return;
    source.entry_point(merge_, [&] { write_merge(source); });
    source.entry_point(results_, [&] {
      source.block("if (item < count)", [&] {
        const std::string line = source.divide("number", "first + item", "ranks");
        source.locate_kept("first_line + " + line);
        write_result(source, "begin + number",
                     fmt::format("((__global entry*)origin)[{} * pitch + begin + number]", line));
      });
    });
  }

  dim_t scratch_words() const override { return is_long() ? 2 * buffer_words() : 0; }

  void enqueue(Enqueuer& enqueuer) const override {
    if (is_long()) require_room();
    cl_mem origin = is_long() ? enqueuer.scratch(buffer_words()) : nullptr;
    cl_mem target = is_long() ? enqueuer.scratch(buffer_words()) : nullptr;
    const dim_t begin = problem_.geometry.output_begin, ranks = wanted_ - begin;
    const dim_t span = std::clamp(ceil_power_of_two(length_), item_entries, tile_);
    const dim_t runs = ceil_div(length_, tile_), shift = std::countr_zero(as_size(span));
    in_parts(volume(problem_.geometry.kept), lines_, [&](dim_t first_line, dim_t lines) {
      each_launch(ceil_div(lines * runs, tile_ / span), [&](dim_t first, dim_t items) {
        enqueuer.launch(tiles_, items, {origin},
                        {first, first_line, lines, runs, shift, line_entries_, begin, wanted_});
      });
      if (!is_long()) return;
      for (dim_t merged = tile_; merged < length_; merged *= 2, std::swap(origin, target))
        enqueue_merge(enqueuer, origin, target, lines, merged);
      in_parts(lines * ranks, problem_.units_per_launch(1), [&](dim_t first, dim_t count) {
        enqueuer.launch(results_, count, {origin},
                        {first, count, first_line, line_entries_, begin, ranks});
      });
    });
  }

 private:
  bool is_long() const { return length_ > tile_; }
  dim_t buffer_words() const { return lines_ * line_entries_ * words_; }

  void require_room() const {
    const dim_t bytes = buffer_words() * word_bytes,
                most = problem_.hardware.info.limits.buffer_bytes;
    if (bytes <= most) return;
    throw ResourceError(fmt::format(
        "{}: sorting a line of {} elements takes a buffer of {}, and the device's largest has {}; "
        "quantile and top_k need no sorted copy",
        problem_.hardware.label, length_, bytes_text(bytes), bytes_text(most)));
  }

  // Calls `launch(first group, work-items)` for as many launches as the groups take.
  template <class Launch>
  void each_launch(dim_t groups, Launch launch) const {
    in_parts(groups, problem_.units_per_launch(tile_),
             [&](dim_t first, dim_t count) { launch(first, count * size_); });
  }

  // Each run so far comes of `span` elements.
  void enqueue_merge(Enqueuer& enqueuer, cl_mem origin, cl_mem target, dim_t lines,
                     dim_t span) const {
    const dim_t pairs = ceil_div(length_, 2 * span);
    const dim_t tiles = ceil_div(std::min(2 * span, wanted_), tile_);
    each_launch(lines * pairs * tiles, [&](dim_t first, dim_t items) {
      enqueuer.launch(merge_, items, {origin, target},
                      {first, tiles, pairs, span, line_entries_, length_, wanted_});
    });
  }

  void declare_tile(SourceWriter& source) const {
    source.line("__local entry tile[{}];", sorting::cells_for(tile_));
    source.line("entry own[OWN];");
    source.line("const int mine = lid * OWN;");
  }

  // Neighbouring work-items take neighbouring entries `i` of the tile.
  void each_entry(SourceWriter& source, std::string_view count, const Writer& inside) const {
    source.block(fmt::format("for (int i = lid; i < {}; i += {})", count, size_), inside);
  }

  static void write_own_back(SourceWriter& source) {
    source.barrier();
    source.line("#pragma unroll");
    source.line("for (int i = 0; i < OWN; ++i) tile[CELL(mine + i)] = own[i];");
    source.barrier();
  }

  // The output at a rank of the line at hand, from the element that an entry names.
  void write_result(SourceWriter& source, std::string_view rank, std::string_view entry) const {
    const std::size_t output = problem_.kernel.first_output();
    const ir::Storage storage = problem_.kernel.outputs[0];
    source.line("const long i0 = {};", rank);
    source.line("const long place = {};", source.index_of(output));
    source.block("", [&] {
      source.line("const long i0 = position_of({});", entry);
      const Names feeds = source.feeds();
      for (std::size_t i = 1; i < feeds.size(); ++i) {
        source.line("{} = {};", source.element(output, storage, fmt::format("place + {}", i - 1)),
                    to_bits(loaded_type(storage), feeds[i]));
      }
    });
  }

  // A tile holds runs of 2^shift entries. Defines entry `i`'s `line`, `run`, and place `within`
  // that.
  void write_place(SourceWriter& source) const {
    source.line("const long number = ((first + group) * {} + i) >> shift;", tile_);
    source.line("const long line = {};", source.divide("run", "number", "runs"));
    source.line("const int within = i & (span - 1);");
    source.line("const long position = run * span + within;");
    source.line("const bool exists = line < lines && position < {};", Signature::extent('i', 0));
  }

  void write_tiles(SourceWriter& source) const {
    declare_tile(source);
    source.line("const int span = 1 << shift;");
    each_entry(source, std::to_string(tile_), [&] {
      write_place(source);
      source.line("tile[CELL(i)] = PADDING;");
      source.block("if (exists)", [&] {
        source.locate_kept("first_line + line");
        source.locate_inner("position");
        source.line("tile[CELL(i)] = make_entry({}, position);", key_of(source.feeds()[0]));
      });
    });
    source.barrier();
    source.line("#pragma unroll");
    source.line("for (int i = 0; i < OWN; ++i) own[i] = tile[CELL(mine + i)];");
    source.line("sort_own(own);");
    write_own_back(source);
    source.block("for (int sorted = OWN; sorted < span; sorted *= 2)", [&] {
      source.line("const int a = mine & -(2 * sorted);");
      source.line("merge_own(own, tile, a, a + sorted, a + 2 * sorted, mine - a);");
      write_own_back(source);
    });
    each_entry(source, std::to_string(tile_), [&] {
      write_place(source);
      if (is_long()) {
        source.line("const long place = line * pitch + run * min(wanted, (long)span) + within;");
        source.line(
            "if (exists && within < wanted) ((__global entry*)target)[place] = tile[CELL(i)];");
        return;
      }
      source.block("if (exists && within >= begin && within < wanted)", [&] {
        source.locate_kept("first_line + line");
        write_result(source, "within", "tile[CELL(i)]");
      });
    });
  }

  // A wide entry takes a key of either width.
  std::string key_of(const std::string& feed) const {
    const bool widens = words_ == 2 && feed_types(problem_.kernel)[0] == ir::Type::i32;
    return widens ? fmt::format("(long)as_int({})", feed) : feed;
  }

  void write_merge(SourceWriter& source) const {
    declare_tile(source);
    source.line("__local long splits[2];");
    const std::string line =
        source.divide("pair", source.divide("number", "first + group", "tiles"), "pairs");
    source.line("const long kept = min(span, wanted), left = elements - 2 * pair * span;");
    source.line("const long a_count = min(left, kept), b_count = min(max(left - span, 0l), kept);");
    source.line(
        "const long merged = min(a_count + b_count, wanted), from = min(number * {}, merged);",
        tile_);
    source.line("const int count = min(merged - from, {}l);", tile_);
    source.line("__global const entry* a = (__global entry*)origin + {} * pitch + 2 * pair * kept;",
                line);
    source.line("__global const entry* b = a + a_count;");
    source.block(fmt::format("for (int i = lid; i < 2; i += {})", size_), [&] {
      source.line("splits[i] = split_global(a, a_count, b, b_count, from + i * count);");
    });
    source.barrier();
    source.line("const long a_from = splits[0];");
    source.line("const int of_a = splits[1] - a_from;");
    each_entry(source, "count", [&] {
      source.line("tile[CELL(i)] = i < of_a ? a[a_from + i] : b[from - a_from + i - of_a];");
    });
    source.barrier();
    source.line("merge_own(own, tile, 0, of_a, count, mine);");
    write_own_back(source);
    source.line("const long place = {} * pitch + pair * min(2 * span, wanted) + from;", line);
    each_entry(source, "count",
               [&] { source.line("((__global entry*)target)[place + i] = tile[CELL(i)];"); });
  }

  Problem problem_;
  dim_t length_;
  dim_t wanted_;
  dim_t words_;  // of an entry
  dim_t size_;   // of a work-group
  dim_t tile_;
  dim_t line_entries_;  // in scratch memory
  dim_t lines_;         // that are sorted together
  EntryPoint tiles_;
  EntryPoint merge_;
  EntryPoint results_;
};

}  // namespace

std::unique_ptr<Schedule> sort_schedule(const Problem& problem) {
  return std::make_unique<Sort>(problem);
}

}  // namespace ingot::opencl
