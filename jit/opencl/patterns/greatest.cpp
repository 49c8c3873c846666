// The greatest key in each slot. 64-bit atomics are optional, so long keys take two rounds: one
// settles the high halves, and in the other, the keys that have those settle the low ones.
//
// A slot only grows, and after its first few keys seldom does. So a plain read spares most atomics.
#include "jit/opencl/patterns/schedule.hpp"

namespace ingot::opencl {
namespace {

class Greatest final : public Schedule {
 public:
  explicit Greatest(const Problem& problem)
      : problem_(problem),
        types_(feed_types(problem.kernel)),
        entry_{"keep_greatest", {}, {"first", "count", "is_high"}, problem.group_size()} {}

  void write(SourceWriter& source) const override {
    source.block("static void raise_to(volatile __global uint* part, uint key)",
                 [&] { source.line("if (*part < key) atomic_max(part, key);"); });
    source.entry_point(entry_, [&] {
      source.block("if (item < count)", [&] {
        source.locate_kept("first + item");
        const Names feeds = source.feeds();
        for (std::size_t i = 0; i < feeds.size(); i += 2)
          source.block("", [&] { write_key(source, i / 2, feeds[i], feeds[i + 1]); });
      });
    });
  }

  void enqueue(Enqueuer& enqueuer) const override {
    for (std::size_t i = 0; i < problem_.kernel.outputs.size(); ++i)
      enqueuer.clear_operand(problem_.kernel.first_output() + i, problem_.geometry.output_end);
    const auto round = [&](dim_t is_high) {
      in_parts(volume(problem_.geometry.kept), problem_.units_per_launch(1),
               [&](dim_t first, dim_t count) {
                 enqueuer.launch(entry_, count, {}, {first, count, is_high});
               });
    };
    if (has_long_keys()) round(1);
    round(0);
  }

 private:
  bool is_long(std::size_t output) const { return types_[2 * output + 1] == ir::Type::i64; }
  bool has_long_keys() const {
    for (std::size_t i = 0; i < problem_.kernel.outputs.size(); ++i) {
      if (is_long(i)) return true;
    }
    return false;
  }

  void write_key(SourceWriter& source, std::size_t output, const std::string& slot,
                 const std::string& key) const {
    source.line("volatile __global uint* halves = (volatile __global uint*)&{};",
                source.output_element("(long)" + slot, output));
    if (!is_long(output)) return source.line("raise_to(halves, {});", key);
    source.line("const uint high = (ulong){} >> 32;", key);
    source.line("if (is_high) raise_to(halves + 1, high);");
    source.line("else if (halves[1] == high) raise_to(halves, (uint){});", key);
  }

  Problem problem_;
  std::vector<ir::Type> types_;
  EntryPoint entry_;
};

}  // namespace

std::unique_ptr<Schedule> greatest_schedule(const Problem& problem) {
  return std::make_unique<Greatest>(problem);
}

}  // namespace ingot::opencl
