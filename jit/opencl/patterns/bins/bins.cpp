// Integer totals by bin. A work-group takes a `share` of the positions, and where the bins fit
// local memory, it totals them there first.
//
// In a long problem with room to spare, each cell has up to 32 *copies* side by side, so that
// neighbouring work-items neither meet in a popular bin nor share a memory bank.
#include "jit/math/long_accumulator.hpp"
#include "jit/opencl/patterns/batch.hpp"
#include "jit/opencl/patterns/bins/counters.hpp"

namespace ingot::opencl {
namespace bins {
namespace {

constexpr dim_t most_copies = 32;
constexpr dim_t longest_batch = 8;
// Each of them ends with a global atomic for each bin.
constexpr dim_t groups_per_unit = 16;
// So that clearing and adding up the cells is a small part.
constexpr dim_t least_positions_per_cell = 4;

// 64-bit atomics are optional. Whoever wraps the low half carries into the high one, so the total
// is right once everyone is done. A cell of digits wraps as a signed number, far from zero.
constexpr std::string_view adders = R"(static void add_global(__global uint* halves, ulong amount) {
  const uint low = amount;
  uint high = amount >> 32;
  if (low != 0 && atomic_add(halves, low) + low < low) ++high;
  if (high != 0) atomic_add(halves + 1, high);
}
static void add_any(__local uint* halves, int apart, ulong amount) {
  const uint low = amount;
  const uint high = (amount >> 32) + (add_local(halves, low) + low < low);
  if (high != 0) add_local(halves + apart, high);
}
static bool overflows(__local uint* cell, uint digit) {
  const uint before = add_local(cell, digit), after = before + digit;
  return as_int((after ^ before) & (after ^ digit)) < 0;
})";

// From a real term to the pairs (limb, digit) that add it to an accumulator.
ir::Program digits_of(ir::Type type) {
  ir::Builder b;
  const ir::Value term = b.param(type);
  return b.finish(math::limb_amounts(b.index(0), term));
}

class Bins final : public Schedule {
 public:
  explicit Bins(const Problem& problem)
      : problem_(problem),
        counters_(counters_for(problem)),
        is_local_(counters_.room > 0),
        batch_(problem, longest_batch),
        size_(problem.suits_cpu() ? 1 : problem.group_size()),
        most_(std::min(volume(problem.geometry.kept), problem.units_per_launch(1))),
        entry_{
            "add_to_bins", {}, {"first", "count", "share", "slots", "window", "copy_bits"}, size_} {
  }

  void write(SourceWriter& source) const override {
    source.block("static uint add_local(__local uint* cell, uint amount)", [&] {
      source.line("return {};",
                  size_ == 1 ? "(*cell += amount) - amount" : "atomic_add(cell, amount)");
    });
    source.line("{}", adders);
    source.entry_point(entry_, [&] {
      source.line("const int span = min(share, count - group * share);");
      if (is_local_) write_start(source);
      write_share(source);
      if (is_local_) write_flush(source);
    });
  }

  void enqueue(Enqueuer& enqueuer) const override {
    const dim_t slots = problem_.geometry.output_end;
    for (std::size_t i = 0; i < outputs(); ++i)
      enqueuer.clear_operand(problem_.kernel.first_output() + i, slots * output(i).words);
    const dim_t each = share();
    const dim_t room = std::min(counters_.room, each / least_positions_per_cell);
    const dim_t copies =
        is_local_ ? std::clamp<dim_t>(room / counters_.cells, 1, std::min(size_, most_copies)) : 1;
    const dim_t copy_bits = std::countr_zero(as_size(floor_power_of_two(copies)));
    in_parts(volume(problem_.geometry.kept), most_, [&](dim_t first, dim_t count) {
      enqueuer.launch(entry_, ceil_div(count, each) * size_, {},
                      {first, count, each, slots, counters_.window, copy_bits});
    });
  }

 private:
  std::size_t outputs() const { return counters_.outputs.size(); }
  const Output& output(std::size_t number) const { return counters_.outputs[number]; }

  dim_t share() const {
    const dim_t tile = size_ * batch_.length();
    if (!is_local_ && size_ > 1) return tile;
    const dim_t even = ceil_div(most_, problem_.hardware.compute_units * groups_per_unit);
    return std::min(round_up(std::max(even, counters_.cells * least_positions_per_cell), tile),
                    counters_.most_share);
  }

  // Output i has `width{i}` cells for each slot from `start{i}` on, and its window starts at limb
  // `lowest{i}`.
  void write_start(SourceWriter& source) const {
    source.line("__local uint cells[{}];", counters_.room);
    source.line("const int shift = {}, copies = 1 << shift, copy = lid & (copies - 1);",
                is_worth_batching(problem_) ? "copy_bits" : "0");
    source.line("const int start0 = 0;");
    for (std::size_t i = 0; i < outputs(); ++i) {
      source.line(
          "const int width{} = {};", i,
          counters_.has_window(i) ? "window" : std::to_string(output(i).cells(counters_.window)));
      source.line("const int start{0} = start{1} + (int)slots * width{1};", i + 1, i);
      source.line("int lowest{} = 0;", i);
      if (counters_.has_window(i)) write_window(source, i);
    }
    source.line("#pragma unroll 1");
    source.line("for (int i = lid; i < start{} << shift; i += {}) cells[i] = 0;", outputs(), size_);
    source.barrier();
  }

  // A third of the window's spare limbs lie above the largest of a sample of the share.
  void write_window(SourceWriter& source, std::size_t number) const {
    constexpr dim_t samples = 256;
    source.line("if (lid == 0) cells[0] = 0;");
    source.barrier();
    source.line("#pragma unroll 1");
    source.block(fmt::format("for (int i = lid; i < {}; i += {})", samples, size_), [&] {
      source.locate_kept(fmt::format("first + group * share + (long)i * span / {}", samples));
      const ir::Type type = feed_types(problem_.kernel)[2 * number + 1];
      const Names digits = source.call(digits_of(type), {source.feeds()[2 * number + 1]});
      source.line("atomic_max(cells, (uint){});", digits[0]);
    });
    source.barrier();
    source.line("lowest{0} = as_int(cells[0]) + {1} + (width{0} - {1}) / 3 - width{0};", number,
                output(number).touched);
    source.line("lowest{0} = min(max(lowest{0}, 0), {1} - width{0});", number,
                output(number).words);
    source.barrier();
  }

  // The first copy of a cell.
  static std::string cell(std::size_t number, std::string_view index) {
    return fmt::format("cells + ((start{} + {}) << shift)", number, index);
  }

  // A total that stays within its low half needs no carry, and so no atomic that answers.
  void write_global_add(SourceWriter& source, std::size_t number, std::string_view word,
                        std::string_view amount) const {
    const auto [least, greatest] = output(number).bounds;
    const std::string halves =
        "(__global uint*)&" + source.output_element(fmt::format("(long)({})", word), number);
    if (output(number).amounts == Amounts::small && least == 0 &&
        greatest <= UINT32_MAX / volume(problem_.geometry.kept)) {
      source.line("if ({1} != 0) atomic_add({0}, (uint){1});", halves, amount);
    } else {
      source.line("add_global({}, {});", halves, amount);
    }
  }

  void write_integer(SourceWriter& source, std::size_t number, const std::string& word,
                     const std::string& amount) const {
    if (!is_local_) return write_global_add(source, number, word, amount);
    if (output(number).amounts == Amounts::small)
      return source.line("add_local({} + copy, {});", cell(number, "(int)" + word), amount);
    source.line("add_any({} + copy, copies, {});", cell(number, fmt::format("2 * (int)({})", word)),
                amount);
  }

  // Global memory takes the `rest`: what overflows a cell, or all of a digit outside the window.
  void write_digit(SourceWriter& source, std::size_t number, const std::string& slot,
                   const std::string& limb, const std::string& digit) const {
    const std::string word = fmt::format("{} * {} + {}", slot, output(number).words, limb);
    if (!is_local_ || output(number).amounts == Amounts::any)
      return write_integer(source, number, word, digit);
    source.block("", [&] {
      source.line("const uint place = (int){} - lowest{};", limb, number);
      source.line("const bool is_inside = {};",
                  counters_.has_window(number) ? fmt::format("place < width{}", number) : "true");
      const std::string own = cell(number, fmt::format("(int){} * width{} + place", slot, number));
      source.block(fmt::format("if (!is_inside || overflows({} + copy, {}))", own, digit), [&] {
        source.line(
            "const long rest = is_inside ? (long)(as_int((uint){0}) < 0 ? -1 : 1) << 32 : {0};",
            digit);
        write_global_add(source, number, word, "rest");
      });
    });
  }

  void write_adds(SourceWriter& source, const Names& feeds) const {
    const Types types = feed_types(problem_.kernel);
    for (std::size_t i = 0; i < feeds.size(); i += 2) {
      const std::size_t number = std::min(i / 2, outputs() - 1);
      if (!is_real(types[i + 1])) {
        write_integer(source, number, feeds[i], feeds[i + 1]);
        continue;
      }
      const Names digits = source.call(digits_of(types[i + 1]), {feeds[i + 1]});
      for (std::size_t j = 0; j < digits.size(); j += 2)
        write_digit(source, number, feeds[i], digits[j], digits[j + 1]);
    }
  }

  void write_share(SourceWriter& source) const {
    const std::string number = fmt::format("done + n * {}", size_);
    const auto locate = [&] {
      source.locate_kept(fmt::format("first + group * share + (uint)min({}, span - 1)", number));
    };
    source.line("#pragma unroll 1");
    source.block(
        fmt::format("for (int done = lid; done < span; done += {})", size_ * batch_.length()), [&] {
          batch_.write(source, locate, [&](const Names& feeds) {
            source.block(fmt::format("if ({} < span)", number), [&] { write_adds(source, feeds); });
          });
        });
  }

  void write_total(SourceWriter& source, std::size_t number) const {
    const bool is_pair = output(number).amounts == Amounts::any;
    source.line("ulong total = 0;");
    source.line("#pragma unroll 1");
    source.block("for (int i = 0; i < copies; ++i)", [&] {
      source.line("__local const uint* own = {} + (i ^ copy);",
                  cell(number, is_pair ? "2 * bin" : "bin"));
      source.line("total += {};", is_pair ? "(ulong)own[copies] << 32 | *own" : "as_int(*own)");
    });
    write_global_add(source, number,
                     counters_.has_window(number)
                         ? fmt::format("bin + lowest{0} + bin / width{0} * ({1} - width{0})",
                                       number, output(number).words)
                         : "bin",
                     "total");
  }

  void write_flush(SourceWriter& source) const {
    source.barrier();
    for (std::size_t i = 0; i < outputs(); ++i) {
      const std::string bins = fmt::format("(start{} - start{}) / {}", i + 1, i,
                                           output(i).amounts == Amounts::any ? 2 : 1);
      source.line("#pragma unroll 1");
      source.block(fmt::format("for (int bin = lid; bin < {}; bin += {})", bins, size_),
                   [&] { write_total(source, i); });
    }
  }

  Problem problem_;
  Counters counters_;
  bool is_local_;
  Batch batch_;
  dim_t size_;
  dim_t most_;  // positions in one launch
  EntryPoint entry_;
};

}  // namespace
}  // namespace bins

std::unique_ptr<Schedule> bins_schedule(const Problem& problem) {
  return std::make_unique<bins::Bins>(problem);
}

}  // namespace ingot::opencl
