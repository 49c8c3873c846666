// Scatter in which the last duplicate wins. It takes the positions in rounds, which follow each
// other.
#include "jit/opencl/patterns/schedule.hpp"

namespace ingot::opencl {
namespace {

constexpr dim_t cell_bytes = 4;
// A hash table stays half empty.
constexpr dim_t places_per_position = 2;
// A place is its claim and then its key, in cells of this many bits of the index, plus one.
constexpr int key_bits = 31;

dim_t key_cells(const Problem& problem) {
  return problem.geometry.output_end > dim_t{1} << key_bits ? 2 : 1;
}

std::string bits_to_put(const Problem& problem, const Names& feeds) {
  return to_bits(loaded_type(problem.kernel.outputs[0]), feeds[1]);
}

// Every position claims its index's *place* in a table, which keeps the greatest claim, and then
// only the winners write. A scatter never reads its output, so both launches see the same indices.
//
// The table has a place for each element of the array if that makes it no larger than a hash table
// of the round's indices, so the cost follows the indices either way.
class ClaimedScatter final : public Schedule {
 public:
  explicit ClaimedScatter(const Problem& problem)
      : problem_(problem),
        keys_(key_cells(problem)),
        claim_{"claim", {"table"}, {"first", "count", "places"}, problem.group_size()},
        settle_{"settle", {"table"}, claim_.words, problem.group_size()} {
    const dim_t total = volume(problem.geometry.kept);
    const dim_t cells = places_per_position * (1 + keys_);
    most_ = std::min(total, problem.units_per_launch(1, cells * cell_bytes));
    places_ = most_ * places_per_position;
    if (problem.geometry.output_end > most_ * cells) return;
    keys_ = 0;
    most_ = std::min(total, problem.units_per_launch(1));
    places_ = problem.geometry.output_end;
  }

  void write(SourceWriter& source) const override {
    write_entry(source, claim_, [&](const Names&) { source.line("atomic_max(place, claim);"); });
    write_entry(source, settle_, [&](const Names& feeds) {
      source.line("if (*place == claim) {} = {};", source.output_element("(long)index"),
                  bits_to_put(problem_, feeds));
    });
  }

  dim_t scratch_words() const override {
    return ceil_div(places_ * (1 + keys_) * cell_bytes, word_bytes);
  }

  void enqueue(Enqueuer& enqueuer) const override {
    cl_mem table = enqueuer.scratch(scratch_words());
    in_parts(volume(problem_.geometry.kept), most_, [&](dim_t first, dim_t count) {
      enqueuer.clear(table, scratch_words());
      enqueuer.launch(claim_, count, {table}, {first, count, places_});
      enqueuer.launch(settle_, count, {table}, {first, count, places_});
    });
  }

 private:
  // Runs `inside` with the position's `claim` and its index's `place`.
  void write_entry(SourceWriter& source, const EntryPoint& entry,
                   const std::function<void(const Names&)>& inside) const {
    source.entry_point(entry, [&] {
      source.block("if (item < count)", [&] {
        source.locate_kept("first + item");
        const Names feeds = source.feeds();
        source.line("const ulong index = {};", feeds[0]);
        source.line("const uint claim = item + 1;");
        source.line("__global uint* place = (__global uint*)table{};",
                    keys_ == 0 ? " + index" : "");
        if (keys_ != 0) write_search(source, &entry == &claim_);
        inside(feeds);
      });
    });
  }

  // A key's cell is set once, by whoever comes first, and only by one whose earlier cells match. So
  // all positions with one index stop at the same place.
  void write_search(SourceWriter& source, bool claims) const {
    source.line("uint at = (index * 0x9e3779b97f4a7c15ul >> 32) * (uint)places >> 32;");
    source.block("for (;; at = at + 1 < (uint)places ? at + 1 : 0)", [&] {
      source.line("place = (__global uint*)table + at * {};", 1 + keys_);
      for (dim_t cell = 1; cell <= keys_; ++cell) {
        source.line("const uint key{} = (index >> {} & {}) + 1;", cell, (cell - 1) * key_bits,
                    (dim_t{1} << key_bits) - 1);
        if (claims) {
          source.line("const uint held{0} = atomic_cmpxchg(place + {0}, 0u, key{0});", cell);
          source.line("if (held{0} != 0 && held{0} != key{0}) continue;", cell);
        } else {
          source.line("if (place[{0}] != key{0}) continue;", cell);
        }
      }
      source.line("break;");
    });
  }

  Problem problem_;
  dim_t keys_;      // the cells of a key; none if each element has its own place
  dim_t most_ = 0;  // positions in one round
  dim_t places_ = 0;
  EntryPoint claim_;
  EntryPoint settle_;
};

// For a CPU, where one core stores faster than several can agree on a table. All of them compute
// the indices and values, and one writes those in order.
class OrderedScatter final : public Schedule {
 public:
  explicit OrderedScatter(const Problem& problem)
      : problem_(problem),
        value_words_(ceil_div(size_of(problem.kernel.outputs[0]), word_bytes)),
        most_(std::min(volume(problem.geometry.kept),
                       problem.units_per_launch(1, (1 + value_words_) * word_bytes))),
        note_{"note", {"pairs"}, {"first", "count"}, problem.group_size()},
        store_{"store", {"pairs"}, {"count"}} {}

  void write(SourceWriter& source) const override {
    source.entry_point(note_, [&] {
      source.block("if (item < count)", [&] {
        source.locate_kept("first + item");
        const Names feeds = source.feeds();
        source.line("{} = {};", value("item"), bits_to_put(problem_, feeds));
        source.line("{} = {};", index("item"), feeds[0]);
      });
    });
    source.entry_point(store_, [&] {
      source.line("for (long i = 0; i < count; ++i) {} = {};",
                  source.output_element("(long)" + index("i")), value("i"));
    });
  }

  dim_t scratch_words() const override { return (1 + value_words_) * most_; }

  void enqueue(Enqueuer& enqueuer) const override {
    cl_mem pairs = enqueuer.scratch(scratch_words());
    in_parts(volume(problem_.geometry.kept), most_, [&](dim_t first, dim_t count) {
      enqueuer.launch(note_, count, {pairs}, {first, count});
      enqueuer.launch(store_, 1, {pairs}, {count});
    });
  }

 private:
  // The values come first, where the widest are aligned.
  std::string value(std::string_view number) const {
    return fmt::format("((__global {}*)pairs)[{}]", c_type(problem_.kernel.outputs[0]), number);
  }
  std::string index(std::string_view number) const {
    return fmt::format("pairs[count * {} + {}]", value_words_, number);
  }

  Problem problem_;
  dim_t value_words_;
  dim_t most_;  // positions in one round
  EntryPoint note_;
  EntryPoint store_;
};

}  // namespace

std::unique_ptr<Schedule> scatter_schedule(const Problem& problem) {
  if (problem.suits_cpu()) return std::make_unique<OrderedScatter>(problem);
  return std::make_unique<ClaimedScatter>(problem);
}

}  // namespace ingot::opencl
