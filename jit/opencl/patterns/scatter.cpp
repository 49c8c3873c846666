// Scatter in which the last duplicate wins. Launches follow each other in order. Within one, a hash
// table of the indices finds the last position that names each, and only that one writes.
#include "jit/opencl/patterns/schedule.hpp"

namespace ingot::opencl {
namespace {

// Per position: its index, its value and its place in the table.
constexpr dim_t entry_words = 3;
// A place holds a 32-bit position plus one, so a word per position keeps the table half empty.
constexpr dim_t scratch_per_element = (entry_words + 1) * word_bytes;

class Scatter final : public Schedule {
 public:
  explicit Scatter(const Problem& problem)
      : problem_(problem),
        most_(std::min(volume(problem.geometry.kept),
                       floor_power_of_two(problem.units_per_launch(1, scratch_per_element)))),
        note_{"note", {"entries"}, {"first", "count"}, problem.group_size()},
        claim_{"claim", {"entries", "table"}, {"count", "bits"}, problem.group_size(), false},
        settle_{"settle", {"entries", "table"}, {"count"}, problem.group_size()} {}

  void write(SourceWriter& source) const override {
    source.entry_point(note_, [&] {
      source.block("if (item < count)", [&] {
        source.locate_kept("first + item");
        const Names feeds = source.feeds();
        source.line("entries[item] = {};", feeds[0]);
        source.line("entries[count + item] = {};",
                    to_bits(loaded_type(problem_.kernel.outputs[0]), feeds[1]));
      });
    });
    source.entry_point(claim_,
                       [&] { source.block("if (item < count)", [&] { write_claim(source); }); });
    source.entry_point(settle_, [&] {
      source.line("__global const uint* places = (__global const uint*)table;");
      source.block("if (item < count && places[entries[2 * count + item]] == item + 1)", [&] {
        source.line("{} = entries[count + item];", source.output_element("(long)entries[item]"));
      });
    });
  }

  dim_t scratch_words() const override { return most_ * entry_words + ceil_power_of_two(most_); }

  void enqueue(Enqueuer& enqueuer) const override {
    const dim_t table_words = ceil_power_of_two(most_);
    const auto bits = static_cast<dim_t>(std::bit_width(as_size(table_words)));
    cl_mem entries = enqueuer.scratch(most_ * entry_words);
    cl_mem table = enqueuer.scratch(table_words);
    in_parts(volume(problem_.geometry.kept), most_, [&](dim_t first, dim_t count) {
      enqueuer.clear(table, table_words);
      enqueuer.launch(note_, count, {entries}, {first, count});
      enqueuer.launch(claim_, count, {entries, table}, {count, bits});
      enqueuer.launch(settle_, count, {entries, table}, {count});
    });
  }

 private:
  // A place, once taken, only ever passes to later positions with the same index.
  static void write_claim(SourceWriter& source) {
    source.line("volatile __global uint* places = (volatile __global uint*)table;");
    source.line("const ulong index = entries[item];");
    source.line("const uint claim = item + 1;");
    source.line("uint place = index * 0x9e3779b97f4a7c15ul >> (64 - bits);");
    source.block("for (;; place = (place + 1) & ((1u << bits) - 1))", [&] {
      source.line("const uint holder = atomic_cmpxchg(places + place, 0u, claim);");
      source.line("if (holder == 0) break;");
      source.line("if (entries[holder - 1] != index) continue;");
      source.line("if (holder < claim) atomic_max(places + place, claim);");
      source.line("break;");
    });
    source.line("entries[2 * count + item] = place;");
  }

  Problem problem_;
  dim_t most_;  // positions in one launch
  EntryPoint note_;
  EntryPoint claim_;
  EntryPoint settle_;
};

}  // namespace

std::unique_ptr<Schedule> scatter_schedule(const Problem& problem) {
  return std::make_unique<Scatter>(problem);
}

}  // namespace ingot::opencl
