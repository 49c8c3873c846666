// Fourier transforms. A line that fits in local memory takes one launch. A longer one takes a
// *sweep* for each run of passes that fits there, and lies in scratch memory between them.
#include <set>

#include "ingot/error.hpp"
#include "jit/opencl/patterns/schedule.hpp"
#include "jit/opencl/patterns/transform/ends.hpp"
#include "jit/opencl/patterns/transform/tile.hpp"
#include "jit/support/bytes_text.hpp"

namespace ingot::opencl::transforms {
namespace {

// More would leave a compute unit too few work-groups.
constexpr dim_t most_tile_bytes = 48 << 10;
// Neighbouring columns must fill the least that a GPU reads or writes.
constexpr dim_t sector_bytes = 32;

struct Sweep {
  /// `product` is the second transform's input in a convolution.
  enum class From : std::uint8_t { inputs, scratch, product };

  Sweep(std::size_t number, From source, bool finishes)
      : tile(number),
        from(source),
        to_outputs(finishes),
        name(fmt::format("{}_passes{}{}",
                         std::array{"read", "more", "product"}[static_cast<std::size_t>(source)],
                         number, finishes ? "_write" : "")) {}

  std::size_t tile;
  From from;
  bool to_outputs;
  std::string name;
};

class Transform final : public Schedule {
 public:
  explicit Transform(const Problem& problem)
      : problem_(problem),
        plan_(jit::fourier::plan_for(problem.kernel, problem.geometry)),
        tables_(plan_),
        parts_(feed_types(problem.kernel)[0]),
        number_words_(bit_width(parts_) / 32),
        is_column_like_(problem.is_column_like()),
        lines_(volume(problem.geometry.kept)) {
    choose_tiles();
    choose_sweeps();
    if (is_long())
      lines_ = std::min(lines_, problem.units_per_launch(length(), 2 * bytes_of(length())));
  }

  void write(SourceWriter& source) const override {
    source.line("typedef {} number;", c_type(pair_type(parts_)));
    source.line("typedef {} place;", length() < dim_t{1} << 30 ? "uint" : "ulong");
    const Arithmetic math(source, parts_);
    std::set<std::string_view> written;
    for (const auto* sweeps : {&sweeps_, &sweeps_of_taps_}) {
      for (const Sweep& sweep : *sweeps) {
        if (written.insert(sweep.name).second)
          source.entry_point(entry_for(sweep), [&] { write_sweep(math, sweep); });
      }
    }
    if (untangles_apart()) source.entry_point(untangling(), [&] { write_untangling(math); });
  }

  dim_t scratch_words() const override {
    return number_words_ *
           (buffers() * buffer_size() + tables_.size() + (plan_.convolves() ? length() : 0));
  }

  void enqueue(Enqueuer& enqueuer) const override {
    require_room();
    Buffers held;
    if (buffers() > 0) held.target = enqueuer.scratch(number_words_ * buffer_size());
    if (buffers() > 1) held.origin = enqueuer.scratch(number_words_ * buffer_size());
    find_tables(enqueuer, held);
    in_parts(volume(problem_.geometry.kept), lines_, [&](dim_t first_line, dim_t lines) {
      Buffers now = held;
      for (const Sweep& sweep : sweeps_) {
        enqueue_sweep(enqueuer, sweep, now, first_line, lines);
        std::swap(now.origin, now.target);
      }
      if (!untangles_apart()) return;
      const dim_t items = lines * Ends::indices_written(plan_);
      in_parts(items, problem_.units_per_launch(2), [&](dim_t first, dim_t count) {
        enqueuer.launch(untangling(), count, {now.origin, now.tables},
                        {first, count, first_line, lines});
      });
    });
  }

 private:
  struct Buffers {
    cl_mem origin = nullptr;
    cl_mem target = nullptr;
    cl_mem tables = nullptr;
    cl_mem spectrum = nullptr;
  };

  dim_t length() const { return plan_.dft.length; }
  dim_t bytes_of(dim_t numbers) const { return numbers * number_words_ * word_bytes; }
  bool is_long() const { return sweeps_.size() > 1; }
  bool untangles_apart() const { return !sweeps_.back().to_outputs; }
  dim_t buffer_size() const { return is_long() ? lines_ * length() : length(); }

  // The taps of a convolution pass through scratch memory too.
  dim_t buffers() const {
    const dim_t between = std::ssize(sweeps_) - (untangles_apart() ? 0 : 1);
    return std::clamp<dim_t>(between, plan_.convolves() ? 1 : 0, 2);
  }

  void choose_tiles() {
    const dim_t room = std::min(problem_.hardware.local_bytes, most_tile_bytes) / bytes_of(1);
    const dim_t neighbours = sector_bytes / bytes_of(1);
    const std::size_t passes = plan_.dft.passes.size();
    Tile whole(plan_, 0, passes);
    if (plan_.convolves()) whole.copies = 2;
    if (passes <= 1 || whole.cells() * (is_column_like_ ? neighbours : 1) <= room) {
      tiles_.push_back(whole);
    } else {
      for (std::size_t from = 0, to = 1; from < passes; from = to++) {
        while (to < passes && Tile(plan_, from, to + 1).cells() * neighbours <= room) ++to;
        tiles_.emplace_back(plan_, from, to);
      }
    }
    for (Tile& tile : tiles_) tile.widen(room, problem_.group_size());
  }

  void choose_sweeps() {
    const auto add = [&](std::vector<Sweep>& sweeps, Sweep::From from, bool finishes) {
      for (std::size_t i = 0; i < tiles_.size(); ++i)
        sweeps.emplace_back(i, i == 0 ? from : Sweep::From::scratch,
                            finishes && i + 1 == tiles_.size());
    };
    const bool finishes = tiles_.size() == 1 || !Ends::writes_pairs(plan_);
    if (plan_.convolves()) add(sweeps_of_taps_, Sweep::From::scratch, false);
    if (!plan_.convolves() || (tiles_.size() == 1 && tiles_[0].copies == 2))
      return add(sweeps_, Sweep::From::inputs, finishes);
    add(sweeps_, Sweep::From::inputs, false);
    add(sweeps_, Sweep::From::product, finishes);
  }

  void require_room() const {
    const dim_t bytes = bytes_of(std::max(buffers() > 0 ? buffer_size() : 0, tables_.size()));
    const dim_t most = problem_.hardware.info.limits.buffer_bytes;
    if (bytes <= most) return;
    throw ResourceError(fmt::format(
        "{}: transforming a line of {} elements takes a buffer of {}, and the device's largest has "
        "{}",
        problem_.hardware.label, plan_.length, bytes_text(bytes), bytes_text(most)));
  }

  // A table is made on first use, and then kept by the device.
  void find_tables(Enqueuer& enqueuer, Buffers& held) const {
    const std::string key = fmt::format("transform {} {} {}", static_cast<int>(plan_.kind),
                                        plan_.length, c_type(parts_));
    if (tables_.size() == 0) return;
    held.tables = enqueuer.table(key, bytes_of(tables_.size()), [&](cl_mem tables) {
      enqueuer.write(tables, tables_.contents(parts_));
    });
    if (!plan_.convolves()) return;
    held.spectrum = enqueuer.table(key + " taps", bytes_of(length()), [&](cl_mem spectrum) {
      Buffers now = held;
      enqueuer.write(now.target, tables_.taps(parts_));
      for (const Sweep& sweep : sweeps_of_taps_) {
        std::swap(now.origin, now.target);
        if (&sweep == &sweeps_of_taps_.back()) now.target = spectrum;
        enqueue_sweep(enqueuer, sweep, now, 0, 1);
      }
    });
  }

  EntryPoint entry_for(const Sweep& sweep) const {
    return {.name = sweep.name,
            .scratch = {"origin", "target", "tables", "spectrum"},
            .words = {"first", "first_line", "lines"},
            .group_size = tiles_[sweep.tile].group_size,
            .has_operands = sweep.from == Sweep::From::inputs || sweep.to_outputs,
            .divisors = {"lines"}};
  }

  EntryPoint untangling() const {
    return {.name = "untangle",
            .scratch = {"origin", "tables"},
            .words = {"first", "count", "first_line", "lines"},
            .group_size = problem_.group_size(),
            .divisors = {"lines"}};
  }

  void enqueue_sweep(Enqueuer& enqueuer, const Sweep& sweep, const Buffers& with, dim_t first_line,
                     dim_t lines) const {
    const Tile& tile = tiles_[sweep.tile];
    const EntryPoint entry = entry_for(sweep);
    in_parts(ceil_div(lines * tile.all_columns, tile.columns),
             problem_.units_per_launch(tile.columns * tile.rows), [&](dim_t first, dim_t groups) {
               enqueuer.launch(entry, groups * tile.group_size,
                               {with.origin, with.target, with.tables, with.spectrum},
                               {first, first_line, lines});
             });
  }

  // Defines `line` and `which` of a number that counts through `count` things of each line. Lines
  // that are neighbours in the operands are neighbours here, and in scratch memory.
  void split(SourceWriter& source, std::string_view number, dim_t count) const {
    if (is_column_like_ && count > 1) {
      source.line("const place which = {};", source.divide("line", number, "lines"));
      return;
    }
    source.line("const long line = (ulong){} / {};", number, count);
    source.line("const place which = (ulong){} % {};", number, count);
  }

  std::string in_scratch(std::string_view buffer, std::string_view index) const {
    return is_column_like_
               ? fmt::format("((__global number*){})[{} * lines + line]", buffer, index)
               : fmt::format("((__global number*){} + line * {})[{}]", buffer, length(), index);
  }

  static std::string product(const Arithmetic& math, const std::string& value,
                             std::string_view index) {
    return swapped(math.times(value, fmt::format("((__global const number*)spectrum)[{}]", index)));
  }

  void write_sweep(const Arithmetic& math, const Sweep& sweep) const {
    SourceWriter& source = math.source;
    const Tile& tile = tiles_[sweep.tile];
    // Columns past the last repeat it, so that no load needs a guard.
    TileWriter writer(math, tile, tables_, [&] {
      source.line("const long wanted = (first + group) * {} + column, last = lines * {} - 1;",
                  tile.columns, tile.all_columns);
      split(source, "min(wanted, last)", tile.all_columns);
    });
    write_loads(math, sweep, writer);
    writer.transform();
    if (plan_.convolves() && sweep.from == Sweep::From::inputs && sweep.to_outputs) {
      writer.feed_back([&](const std::string& value) { return product(math, value, "row"); });
      writer.transform();
    }
    write_stores(math, sweep, writer);
  }

  void write_loads(const Arithmetic& math, const Sweep& sweep, const TileWriter& writer) const {
    SourceWriter& source = math.source;
    const Tile& tile = tiles_[sweep.tile];
    const auto value = [&] {
      if (sweep.from == Sweep::From::scratch) return in_scratch("origin", "at");
      if (sweep.from == Sweep::From::product)
        return product(math, in_scratch("origin", "at"), "at");
      source.locate_kept("first_line + line");
      return Ends(math, plan_, tables_).read("at");
    };
    const bool unrolls =
        sweep.from == Sweep::From::inputs ? problem_.unrolls_loads() : !problem_.limits.cpu_tuning;
    writer.each(tile.rows, is_column_like_ || tile.all_columns > 1, unrolls, [&] {
      source.line("const place at = which + (place)row * {};", tile.all_columns);
      source.assign({writer.input("row")}, {value()});
    });
  }

  void write_stores(const Arithmetic& math, const Sweep& sweep, const TileWriter& writer) const {
    SourceWriter& source = math.source;
    const Tile& tile = tiles_[sweep.tile];
    const bool is_whole = tile.all_columns == 1;
    const dim_t written = sweep.to_outputs ? Ends::indices_written(plan_) : length();
    const bool unrolls = !problem_.limits.cpu_tuning &&
                         (!sweep.to_outputs || is_light(problem_.kernel.transform.finish));
    const dim_t rows = ceil_div(written, tile.all_columns);
    writer.each(rows, is_column_like_ || tile.done > 1, unrolls, [&] {
      source.line("const place at = which / {0} * {1} + which % {0} + (place)row * {0};", tile.done,
                  tile.done * tile.rows);
      const bool is_ragged = written % tile.all_columns != 0;
      source.line("if (wanted > last{}) continue;",
                  is_ragged ? fmt::format(" || at >= {}", written) : "");
      if (!sweep.to_outputs) {
        source.assign({in_scratch("target", "at")}, {writer.result("row")});
        return;
      }
      source.locate_kept("first_line + line");
      Ends(math, plan_, tables_).write("at", [&](const std::string& index) {
        return writer.result(is_whole ? index : "row");
      });
    });
  }

  void write_untangling(const Arithmetic& math) const {
    SourceWriter& source = math.source;
    source.block("if (item < count)", [&] {
      split(source, "(first + item)", Ends::indices_written(plan_));
      source.locate_kept("first_line + line");
      Ends(math, plan_, tables_).write("which", [&](const std::string& index) {
        return in_scratch("origin", index);
      });
    });
  }

  Problem problem_;
  Plan plan_;
  Tables tables_;
  ir::Type parts_;
  dim_t number_words_;
  bool is_column_like_;
  dim_t lines_;  // that are transformed together
  std::vector<Tile> tiles_;
  std::vector<Sweep> sweeps_;
  std::vector<Sweep> sweeps_of_taps_;
};

}  // namespace
}  // namespace ingot::opencl::transforms

std::unique_ptr<ingot::opencl::Schedule> ingot::opencl::transform_schedule(const Problem& problem) {
  return std::make_unique<transforms::Transform>(problem);
}
