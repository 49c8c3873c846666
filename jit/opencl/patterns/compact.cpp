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
  explicit Compact(const Job& job)
      : job_(job),
        size_(job.group_size(mark_bits + 8)),
        tile_(size_ * mark_bits),
        most_(std::min(volume(job.geometry.kept),
                       job.units_per_launch(mark_bits, word_bytes) * mark_bits)),
        mark_{"mark", {"marks", "starts"}, {"first", "count"}, size_},
        add_up_{"add_up", {"starts"}, {"first", "tiles"}, size_, false},
        pack_{"pack", {"marks", "starts"}, {"first", "length", "is_last"}, size_} {}

  void write(Source& source) const override {
    source.stage(mark_, [&] { write_mark(source); });
    source.stage(add_up_, [&] { write_add_up(source); });
    source.stage(pack_, [&] { write_pack(source); });
  }

  dim_t scratch_words() const override { return ceil_div(most_, tile_) * (size_ + 1) + 1; }

  void enqueue(Run& run) const override {
    const dim_t total = volume(job_.geometry.kept);
    cl_mem marks = run.scratch(ceil_div(most_, tile_) * size_);
    cl_mem starts = run.scratch(1 + ceil_div(most_, tile_));
    in_parts(total, most_, [&](dim_t first, dim_t count) {
      const dim_t tiles = ceil_div(count, tile_);
      run.launch(mark_, tiles * size_, {marks, starts}, {first, count});
      run.launch(add_up_, size_, {starts}, {first, tiles});
      run.launch(pack_, count, {marks, starts},
                 {first, job_.geometry.window_end, first + count == total});
    });
  }

 private:
  void write_mark(Source& source) const {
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

  void write_add_up(Source& source) const {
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

  void write_pack(Source& source) const {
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
                  to_bits(loaded_type(job_.kernel.outputs[0]), feeds[1]));
    });
    source.block("if (is_last && group == 0)", [&] {
      source.line("for (long i = starts[0] + lid; i < length; i += {}) {} = 0;", size_,
                  source.output_element("i"));
    });
  }

  Job job_;
  dim_t size_;
  dim_t tile_;
  dim_t most_;  // positions in one launch
  Stage mark_;
  Stage add_up_;
  Stage pack_;
};

}  // namespace

std::unique_ptr<Schedule> compact_schedule(const Job& job) {
  return std::make_unique<Compact>(job);
}

}  // namespace ingot::opencl
