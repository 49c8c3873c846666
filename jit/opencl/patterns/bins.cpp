// Integer totals by bin. Where the bins fit local memory, each work-group totals its share there.
#include <numeric>

#include "jit/math/long_accumulator.hpp"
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

// From a slot and a real term to the pairs (limb, amount) that add it.
ir::Program digits_of(ir::Type type) {
  ir::Builder b;
  const ir::Value slot = b.param(ir::Type::i64);
  return b.finish(math::limb_amounts(slot, b.param(type)));
}

class Bins final : public Schedule {
 public:
  explicit Bins(const Problem& problem)
      : problem_(problem),
        words_(words_per_slot(problem.kernel)),
        local_bins_(std::min(most_local_bins, problem.hardware.local_bytes / 2 / word_bytes)),
        is_local_(problem.geometry.output_end * words_before(words_.size()) <= local_bins_),
        entry_{"add_to_bins", {}, {"first", "count", "slots"}, problem.group_size()} {}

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
    const dim_t slots = problem_.geometry.output_end;
    for (std::size_t output = 0; output < words_.size(); ++output)
      enqueuer.clear_operand(problem_.kernel.first_output() + output, slots * words_[output]);
    in_parts(volume(problem_.geometry.kept), problem_.units_per_launch(1),
             [&](dim_t first, dim_t count) {
               enqueuer.launch(entry_, is_local_ ? ceil_div(count, rounds) : count, {},
                               {first, count, slots});
             });
  }

 private:
  // In local memory, the outputs follow each other.
  dim_t words_before(std::size_t output) const {
    const std::span earlier = std::span(words_).first(output);
    return std::reduce(earlier.begin(), earlier.end());
  }

  static void write_global_add(SourceWriter& source, std::size_t output, std::string_view bin,
                               std::string_view amount) {
    source.line("add_global((volatile __global uint*)&{}, {});",
                source.output_element(fmt::format("(long){}", bin), output), amount);
  }

  void write_adds(SourceWriter& source, std::size_t output, const Names& pairs) const {
    for (std::size_t i = 0; i < pairs.size(); i += 2) {
      if (is_local_) {
        source.line("add_local(halves + 2 * (slots * {} + {}), {});", words_before(output),
                    pairs[i], pairs[i + 1]);
      } else {
        write_global_add(source, output, pairs[i], pairs[i + 1]);
      }
    }
  }

  void write_element(SourceWriter& source, const std::string& position) const {
    source.locate_kept("first + " + position);
    const Names feeds = source.feeds();
    const std::vector<ir::Type> types = feed_types(problem_.kernel);
    for (std::size_t i = 0; i < feeds.size(); i += 2) {
      const Names pair{feeds[i], feeds[i + 1]};
      write_adds(source, std::min(i / 2, words_.size() - 1),
                 is_real(types[i + 1]) ? source.call(digits_of(types[i + 1]), pair) : pair);
    }
  }

  void write_local(SourceWriter& source) const {
    const dim_t size = entry_.group_size;
    const auto each_bin = [&](dim_t words) {
      return fmt::format("for (int bin = lid; bin < slots * {}; bin += {})", words, size);
    };
    source.line("__local uint halves[{}];", 2 * local_bins_);
    source.block(each_bin(words_before(words_.size())),
                 [&] { source.line("halves[2 * bin] = halves[2 * bin + 1] = 0;"); });
    source.barrier();
    source.block(
        fmt::format("for (long i = group * {0} + lid; i < min(count, (group + 1) * {0}); i += {1})",
                    size * rounds, size),
        [&] { write_element(source, "i"); });
    source.barrier();
    for (std::size_t output = 0; output < words_.size(); ++output) {
      source.block(each_bin(words_[output]), [&] {
        source.line("const int low = 2 * (slots * {} + bin);", words_before(output));
        write_global_add(source, output, "bin", "(ulong)halves[low + 1] << 32 | halves[low]");
      });
    }
  }

  Problem problem_;
  std::vector<dim_t> words_;  // for a slot of each output
  dim_t local_bins_;
  bool is_local_;
  EntryPoint entry_;
};

}  // namespace

std::unique_ptr<Schedule> bins_schedule(const Problem& problem) {
  return std::make_unique<Bins>(problem);
}

}  // namespace ingot::opencl
