// Packs the kept values in order. A work-group marks a *tile* of positions, one group adds up the
// tiles' counts, and then every kept position knows its place.
//
// `marks` has a word per 32 positions: their bits, and above those the tile's count before them.
// `starts` has the count before this launch, and then the count before each of its tiles.
#include "jit/opencl/patterns/schedule.hpp"

namespace ingot::opencl {
namespace {

constexpr dim_t mark_bits = 32;

class Compact final : public Schedule {
 public:
  explicit Compact(const Problem& problem)
      : problem_(problem),
        size_(problem.group_size(mark_bits + 8)),
        tile_(size_ * mark_bits),
        most_(std::min(volume(problem.geometry.kept),
                       problem.units_per_launch(mark_bits, word_bytes) * mark_bits)),
        mark_{"mark", {"marks", "starts"}, {"first", "count"}, size_},
        add_up_{"add_up", {"starts"}, {"first", "tiles"}, size_, false},
        pack_{"pack", {"marks", "starts"}, {"first", "length", "is_last"}, size_} {}

  void write(SourceWriter& source) const override {
    source.entry_point(mark_, [&] { write_mark(source); });
    source.entry_point(add_up_, [&] { write_add_up(source); });
    source.entry_point(pack_, [&] { write_pack(source); });
  }

  dim_t scratch_words() const override { return ceil_div(most_, tile_) * (size_ + 1) + 1; }

  void enqueue(Enqueuer& enqueuer) const override {
    const dim_t total = volume(problem_.geometry.kept);
    cl_mem marks = enqueuer.scratch(ceil_div(most_, tile_) * size_);
    cl_mem starts = enqueuer.scratch(1 + ceil_div(most_, tile_));
    in_parts(total, most_, [&](dim_t first, dim_t count) {
      const dim_t tiles = ceil_div(count, tile_);
      enqueuer.launch(mark_, tiles * size_, {marks, starts}, {first, count});
      enqueuer.launch(add_up_, size_, {starts}, {first, tiles});
      enqueuer.launch(pack_, count, {marks, starts},
                      {first, problem_.geometry.output_end, first + count == total});
    });
  }

 private:
  void write_mark(SourceWriter& source) const {
    source.line("__local uchar flags[{}];", tile_);
    source.line("__local uint counts[{}];", size_);
    source.block(fmt::format("for (int i = lid; i < {}; i += {})", tile_, size_), [&] {
      source.line("const long position = group * {} + i;", tile_);
      source.line("flags[i] = 0;");
      source.block("if (position < count)", [&] {
        source.locate_kept("first + position");
        source.line("flags[i] = {};", source.feeds()[0]);
      });
    });
    source.barrier();
    source.line("uint bits = 0, before = 0;");
    source.line("for (int j = 0; j < {0}; ++j) bits |= (uint)flags[lid * {0} + j] << j;",
                mark_bits);
    source.line("counts[lid] = popcount(bits);");
    source.barrier();
    source.line("for (int j = 0; j < lid; ++j) before += counts[j];");
    source.line("marks[item] = (ulong)before << 32 | bits;");
    source.line("if (lid == {}) starts[1 + group] = before + counts[lid];", size_ - 1);
  }

  void write_add_up(SourceWriter& source) const {
    source.line("__local ulong sums[{}];", size_);
    source.line("const long share = (tiles + {}) / {};", size_ - 1, size_);
    source.line("const long from = 1 + lid * share, to = min(from + share, 1 + tiles);");
    source.line("ulong sum = 0, before = first == 0 ? 0 : starts[0];");
    source.line("for (long i = from; i < to; ++i) sum += starts[i];");
    source.line("sums[lid] = sum;");
    source.line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
    source.line("for (int j = 0; j < lid; ++j) before += sums[j];");
    source.block("for (long i = from; i < to; ++i)", [&] {
      source.line("const ulong own = starts[i];");
      source.line("starts[i] = before;");
      source.line("before += own;");
    });
    source.line("if (lid == {}) starts[0] = before;", size_ - 1);
  }

  void write_pack(SourceWriter& source) const {
    source.line("const ulong mark = marks[item / {}];", mark_bits);
    source.line("const uint bit = 1u << item % {};", mark_bits);
    source.block("if (mark & bit)", [&] {
      source.line(
          "const long place = starts[1 + item / {}] + (mark >> 32) + popcount((uint)mark & (bit - "
          "1));",
          tile_);
      source.locate_kept("first + item");
      const Names feeds = source.feeds();
      source.line("if (place < length) {} = {};", source.output_element("place"),
                  to_bits(loaded_type(problem_.kernel.outputs[0]), feeds[1]));
    });
    source.block("if (is_last && group == 0)", [&] {
      source.line("for (long i = starts[0] + lid; i < length; i += {}) {} = 0;", size_,
                  source.output_element("i"));
    });
  }

  Problem problem_;
  dim_t size_;
  dim_t tile_;
  dim_t most_;  // positions in one launch
  EntryPoint mark_;
  EntryPoint add_up_;
  EntryPoint pack_;
};

}  // namespace

std::unique_ptr<Schedule> compact_schedule(const Problem& problem) {
  return std::make_unique<Compact>(problem);
}

}  // namespace ingot::opencl
