// Packs the kept values in order. Each work-group counts those of its `share` of the positions.
// Then it adds up the counts before its own, and packs its share a tile at a time.
//
// `counts` has two totals, of which a round reads one and writes the other for the next round, and
// then each work-group's count.
#include "jit/opencl/patterns/batch.hpp"

namespace ingot::opencl {
namespace {

// A tile is a *stripe* of one position for each work-item, for each element of a batch. Stripes are
// counted side by side in the bytes of a word, which bounds the group and the batch.
constexpr dim_t most_group_size = 128;
constexpr dim_t longest_packed_batch = 8;
constexpr dim_t longest_counted_batch = 32;
// Enough for the last ones to leave little of the device idle, and few enough to add up quickly.
constexpr dim_t groups_per_unit = 32;
constexpr dim_t totals = 2;

class Compact final : public Schedule {
 public:
  explicit Compact(const Problem& problem)
      : problem_(problem),
        size_(problem.suits_cpu() ? 1
                                  : std::min(problem.group_size(2 * word_bytes), most_group_size)),
        counted_(problem, longest_counted_batch),
        packed_(problem, longest_packed_batch),
        most_(std::min(volume(problem.geometry.kept), problem.units_per_launch(1))),
        share_(round_up(ceil_div(most_, problem.hardware.compute_units * groups_per_unit),
                        size_ * counted_.length())),
        count_{"count_kept", {"counts"}, {"first", "count", "share"}, size_},
        pack_{"pack", {"counts"}, {"first", "count", "share", "turn", "length", "is_last"}, size_} {
  }

  void write(SourceWriter& source) const override {
    write_running_sum(source);
    source.entry_point(count_, [&] { write_count(source); });
    source.entry_point(pack_, [&] { write_pack(source); });
  }

  dim_t scratch_words() const override { return totals + ceil_div(most_, share_); }

  void enqueue(Enqueuer& enqueuer) const override {
    const dim_t total = volume(problem_.geometry.kept);
    cl_mem counts = enqueuer.scratch(scratch_words());
    in_parts(total, most_, [&](dim_t first, dim_t count) {
      const dim_t items = ceil_div(count, share_) * size_;
      enqueuer.launch(count_, items, {counts}, {first, count, share_});
      enqueuer.launch(pack_, items, {counts},
                      {first, count, share_, first / most_, problem_.geometry.output_end,
                       first + count == total});
    });
  }

 private:
  // The sum of the work-items' values up to the caller's, and that of all. The two halves of `sums`
  // take turns, so that a step needs one barrier.
  void write_running_sum(SourceWriter& source) const {
    source.block(
        "static ulong running_sum(__local ulong* sums, int lid, ulong value, ulong* all)", [&] {
          if (size_ == 1) return source.line("return *all = value;");
          source.line("int side = 0;");
          source.barrier();
          source.line("sums[lid] = value;");
          source.barrier();
          source.block(fmt::format("for (int step = 1; step < {}; step *= 2)", size_), [&] {
            source.line("if (lid >= step) value += sums[side + lid - step];");
            source.line("side ^= {};", size_);
            source.line("sums[side + lid] = value;");
            source.barrier();
          });
          source.line("*all = sums[side + {}];", size_ - 1);
          source.line("return value;");
        });
  }

  void write_share(SourceWriter& source) const {
    source.line("__local ulong sums[{}];", 2 * size_);
    source.line("const int span = min(share, count - group * share);");
    source.line("ulong all = 0;");
  }

  // Runs `inside` on each tile, after `use` has had the feeds of each element, with `keep` cleared
  // for those past the end.
  void each_tile(SourceWriter& source, const Batch& batch,
                 const std::function<void(const Names&)>& use, const Writer& inside) const {
    const std::string number = fmt::format("done + n * {} + (int)lid", size_);
    const auto locate = [&] {
      source.locate_kept(
          size_ == 1 && batch.length() == 1
              ? "first + group * share + done"
              : fmt::format("first + group * share + (uint)min({}, span - 1)", number));
    };
    source.line("int done = 0;");
    if (size_ > 1) source.line("#pragma unroll 1");
    source.block("do", [&] {
      batch.write(source, locate, [&](const Names& feeds) {
        source.line("const uint keep = {} < span ? {} : 0;", number, feeds[0]);
        use(feeds);
      });
      inside();
    });
    source.line("while ((done += {}) < span);", size_ * batch.length());
  }

  void write_count(SourceWriter& source) const {
    write_share(source);
    source.line("uint own = 0;");
    each_tile(source, counted_, [&](const Names&) { source.line("own += keep;"); }, [] {});
    source.line("running_sum(sums, lid, own, &all);");
    source.line("if (lid == 0) counts[{} + group] = all;", totals);
  }

  void write_pack(SourceWriter& source) const {
    write_share(source);
    source.line("ulong own = lid == 0 && turn > 0 ? counts[turn & 1] : 0;");
    source.line("for (int i = lid; i < group; i += {}) own += counts[{} + i];", size_, totals);
    source.line("running_sum(sums, lid, own, &all);");
    source.line("long place = all;");
    source.line("ulong kept = 0;");
    const ir::Type type = loaded_type(problem_.kernel.outputs[0]);
    const Names values = at(source.arrays("__private", "values", {type}, packed_.length()), "n");
    each_tile(
        source, packed_,
        [&](const Names& feeds) {
          source.line("kept |= (ulong)keep << 8 * n;");
          source.assign(values, {feeds[1]});
        },
        [&] {
          source.line("const ulong before = running_sum(sums, lid, kept, &all) - kept;");
          source.line("const uint room = min(max(length - place, 0l), 0x7fffffffl);");
          source.line("uint earlier = 0;");
          packed_.each(source, [&] {
            source.line("const uint to = earlier + (uchar)(before >> 8 * n);");
            source.line("if ((uchar)(kept >> 8 * n) && to < room) {} = {};",
                        source.output_element("place + to"), to_bits(type, values[0]));
            source.line("earlier += (uchar)(all >> 8 * n);");
          });
          source.line("place += earlier;");
          source.line("kept = 0;");
        });
    source.block("if ((group + 1) * share >= count)", [&] {
      source.line("if (lid == 0) counts[~turn & 1] = place;");
      source.line("#pragma unroll 1");
      source.line("for (long i = place + lid; is_last && i < length; i += {}) {} = 0;", size_,
                  source.output_element("i"));
    });
  }

  Problem problem_;
  dim_t size_;
  Batch counted_;
  Batch packed_;
  dim_t most_;  // positions in one round
  dim_t share_;
  EntryPoint count_;
  EntryPoint pack_;
};

}  // namespace

std::unique_ptr<Schedule> compact_schedule(const Problem& problem) {
  return std::make_unique<Compact>(problem);
}

}  // namespace ingot::opencl
