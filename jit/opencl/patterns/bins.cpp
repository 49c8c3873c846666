// Integer totals by bin. Where the bins fit local memory, each work-group totals its share there.
#include "jit/opencl/patterns/schedule.hpp"

namespace ingot::opencl {
namespace {

constexpr dim_t most_local_bins = 2048;
// Elements per work-item, so that clearing and adding up the local bins is a small part.
constexpr dim_t rounds = 64;

// 64-bit atomics are optional. Whoever wraps the low half carries into the high one, so the total
// is right once everyone is done.
void write_adder(Source& source, std::string_view space) {
  source.block(fmt::format("static void add_{0}(volatile __{0} uint* halves, ulong amount)", space),
               [&] {
                 source.line("const uint low = amount;");
                 source.line("uint high = amount >> 32;");
                 source.line("if (low != 0 && atomic_add(halves, low) + low < low) ++high;");
                 source.line("if (high != 0) atomic_add(halves + 1, high);");
               });
}

class Bins final : public Schedule {
 public:
  explicit Bins(const Job& job)
      : job_(job),
        local_bins_(std::min(most_local_bins, job.hardware.local_bytes / 2 / word_bytes)),
        is_local_(job.geometry.window_end <= local_bins_),
        stage_{"add_to_bins", {}, {"first", "count", "bins"}, job.group_size()} {}

  void write(Source& source) const override {
    write_adder(source, "global");
    if (is_local_) write_adder(source, "local");
    source.stage(stage_, [&] {
      if (is_local_) {
        write_local(source);
      } else {
        source.block("if (item < count)", [&] { write_element(source, "item"); });
      }
    });
  }

  void enqueue(Run& run) const override {
    const dim_t bins = job_.geometry.window_end;
    run.clear_operand(job_.kernel.first_output(), bins);
    in_parts(volume(job_.geometry.kept), job_.units_per_launch(1), [&](dim_t first, dim_t count) {
      run.launch(stage_, is_local_ ? ceil_div(count, rounds) : count, {}, {first, count, bins});
    });
  }

 private:
  static void write_global_add(Source& source, std::string_view bin, std::string_view amount) {
    source.line("add_global((volatile __global uint*)&{}, {});",
                source.output_element(fmt::format("(long){}", bin)), amount);
  }

  void write_element(Source& source, const std::string& position) const {
    source.locate_kept("first + " + position);
    const Names feeds = source.feeds();
    for (std::size_t i = 0; i < feeds.size(); i += 2) {
      if (is_local_) {
        source.line("add_local(halves + 2 * {}, {});", feeds[i], feeds[i + 1]);
      } else {
        write_global_add(source, feeds[i], feeds[i + 1]);
      }
    }
  }

  void write_local(Source& source) const {
    const dim_t size = stage_.group_size;
    const std::string each_bin = fmt::format("for (int bin = lid; bin < bins; bin += {})", size);
    source.line("__local uint halves[{}];", 2 * local_bins_);
    source.block(each_bin, [&] { source.line("halves[2 * bin] = halves[2 * bin + 1] = 0;"); });
    source.barrier();
    source.block(
        fmt::format("for (long i = group * {0} + lid; i < min(count, (group + 1) * {0}); i += {1})",
                    size * rounds, size),
        [&] { write_element(source, "i"); });
    source.barrier();
    source.block(each_bin, [&] {
      write_global_add(source, "bin", "(ulong)halves[2 * bin + 1] << 32 | halves[2 * bin]");
    });
  }

  Job job_;
  dim_t local_bins_;
  bool is_local_;
  Stage stage_;
};

}  // namespace

std::unique_ptr<Schedule> bins_schedule(const Job& job) { return std::make_unique<Bins>(job); }

}  // namespace ingot::opencl
