// Integer totals by bin. Where the bins fit local memory, each work-group totals its share there.
#include "jit/opencl/patterns/schedule.hpp"

namespace ingot::opencl {
namespace {

constexpr dim_t most_local_bins = 2048;
// Elements per work-item, so that clearing and adding up the local bins is a small part.
constexpr dim_t rounds = 64;

// 64-bit atomics are optional. Whoever wraps the low half carries into the high one, so the total
// is right once everyone is done.
void write_adder(SourceWriter& source, std::string_view space) {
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
  explicit Bins(const Problem& problem)
      : problem_(problem),
        local_bins_(std::min(most_local_bins, problem.hardware.local_bytes / 2 / word_bytes)),
        is_local_(problem.geometry.output_end <= local_bins_),
        entry_{"add_to_bins", {}, {"first", "count", "bins"}, problem.group_size()} {}

  void write(SourceWriter& source) const override {
    write_adder(source, "global");
    if (is_local_) write_adder(source, "local");
    source.entry_point(entry_, [&] {
      if (is_local_) {
        write_local(source);
      } else {
        source.block("if (item < count)", [&] { write_element(source, "item"); });
      }
    });
  }

  void enqueue(Enqueuer& enqueuer) const override {
    const dim_t bins = problem_.geometry.output_end;
    enqueuer.clear_operand(problem_.kernel.first_output(), bins);
    in_parts(volume(problem_.geometry.kept), problem_.units_per_launch(1),
             [&](dim_t first, dim_t count) {
               enqueuer.launch(entry_, is_local_ ? ceil_div(count, rounds) : count, {},
                               {first, count, bins});
             });
  }

 private:
  static void write_global_add(SourceWriter& source, std::string_view bin,
                               std::string_view amount) {
    source.line("add_global((volatile __global uint*)&{}, {});",
                source.output_element(fmt::format("(long){}", bin)), amount);
  }

  void write_element(SourceWriter& source, const std::string& position) const {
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

  void write_local(SourceWriter& source) const {
    const dim_t size = entry_.group_size;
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

  Problem problem_;
  dim_t local_bins_;
  bool is_local_;
  EntryPoint entry_;
};

}  // namespace

std::unique_ptr<Schedule> bins_schedule(const Problem& problem) {
  return std::make_unique<Bins>(problem);
}

}  // namespace ingot::opencl
