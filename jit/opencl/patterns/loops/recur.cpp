// Recurrences: a work-item walks one line from step `begin` to `end`, with its state in registers.
#include "jit/kernel/loop_kernels.hpp"
#include "jit/opencl/patterns/loops/pace.hpp"

namespace ingot::opencl {
namespace loops {
namespace {

// A tile has this many cells for each work-item, and so at least this many steps.
constexpr dim_t cells_per_item = 16;
// With a spare cell after each line, so that lines share no memory bank.
constexpr dim_t padded_cells_per_item = cells_per_item + 1;
// What keeps one compute unit busy while some of it waits for memory.
constexpr dim_t busy_lines = 256;
constexpr dim_t busy_groups = 4;
constexpr dim_t least_lines_abreast = 16;
// A store might change any input, so the compiler moves no load past one. A short step therefore
// reads this many slices first, if they are small enough to wait in registers.
constexpr dim_t steps_read_ahead = 8;
constexpr dim_t longest_short_step = 64;
constexpr dim_t most_bytes_read_ahead = 128;

enum class Strategy : std::uint8_t {
  /// Each work-item reads and writes its own line, which suits many that lie side by side.
  alone,
  /// Rows would not be read together, and a few lines would wait for memory at every step. So all
  /// of a group computes a tile of its lines' feeds into local memory, and writes the tile's
  /// stores.
  tiled,
  /// A CPU runs work-items one after another between barriers. With those around each step, it
  /// takes a group's lines as vectors.
  abreast,
};

int log2_of(dim_t power_of_two) { return std::countr_zero(as_size(power_of_two)); }

// Which feeds may change along a line.
std::vector<bool> changing_feeds(const Problem& problem) {
  const ir::Program& body = problem.kernel.body;
  const std::vector<bool> changes = jit::changing_values(
      body, [&](std::size_t input) { return problem.geometry.inner[0].strides[input] != 0; });
  std::vector<bool> feeds;
  feeds.reserve(body.results.size());
  for (const ir::Id result : body.results) feeds.push_back(changes[result]);
  return feeds;
}

class Recur final : public Schedule {
 public:
  explicit Recur(const Problem& problem)
      : problem_(problem),
        loop_(problem.kernel.loop),
        types_(loop_.state_types()),
        changes_(changing_feeds(problem)),
        steps_(problem.geometry.inner[0].extent),
        pace_(problem,
              instructions_of(problem.kernel.body) + instructions_of(loop_.step) +
                  static_cast<dim_t>(problem.kernel.first_output()),
              std::ssize(types_)),
        strategy_(best_strategy()),
        entry_{"recur",
               {"states"},
               {"first", "pitch", "begin", "end", "given_bits"},
               group_size_for(problem, strategy_ == Strategy::tiled ? local_bytes_per_item() : 0)} {
  }

  void write(SourceWriter& source) const override {
    source.entry_point(entry_, [&] {
      source.touch_constants();
      source.line("const int line_bits = {};",
                  has_fixed_shape() ? std::to_string(log2_of(lines_per_group(pace_.batch(steps_))))
                                    : "given_bits");
      source.line("const long base = group << line_bits;");
      source.line("const int lines = min(pitch - base, 1l << line_bits);");
      source.line("const long line = base + lid;");
      source.locate_kept("first + line");
      const Types feeds = feed_types(problem_.kernel);
      const Names initial = source.variables("initial", feeds, Names(feeds.size(), "0"));
      const Names state = source.variables("state", types_, Names(types_.size(), "0"));
      source.block("if (lid < lines)", [&] { write_start(source, initial, state); });
      switch (strategy_) {
        case Strategy::alone: write_lone_walk(source, initial, state); break;
        case Strategy::tiled: write_tiled_walk(source, initial, state); break;
        case Strategy::abreast: write_walk_abreast(source, initial, state); break;
      }
      source.block("if (lid < lines)", [&] { write_finish(source, state); });
    });
  }

  dim_t scratch_words() const override {
    return pace_.is_short(steps_) ? 0 : pace_.long_batch() * std::ssize(types_);
  }

  void enqueue(Enqueuer& enqueuer) const override {
    cl_mem states = scratch_words() == 0 ? nullptr : enqueuer.scratch(scratch_words());
    in_parts(volume(problem_.geometry.kept), pace_.batch(steps_), [&](dim_t first, dim_t count) {
      const dim_t lines = lines_per_group(has_fixed_shape() ? pace_.batch(steps_) : count);
      in_parts(steps_, pace_.most_steps(count), [&](dim_t begin, dim_t steps) {
        enqueuer.launch(entry_, ceil_div(count, lines) * entry_.group_size, {states},
                        {first, count, begin, begin + steps, log2_of(lines)});
      });
    });
  }

 private:
  // The entries of a list, with one for each feed, that belong to the changing ones.
  template <class List>
  List changing(const List& all) const {
    List some;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (changes_[i]) some.push_back(all[i]);
    }
    return some;
  }

  Types store_types() const {
    Types types = loop_.step.result_types();
    types.erase(types.begin(), types.begin() + std::ssize(types_));
    return types;
  }

  dim_t cell_bytes() const {
    return bytes_of(changing(feed_types(problem_.kernel))) + bytes_of(store_types());
  }

  dim_t local_bytes_per_item() const {
    return cell_bytes() * padded_cells_per_item + std::ssize(problem_.geometry.kept) * word_bytes;
  }

  Strategy best_strategy() const {
    const dim_t lines = volume(problem_.geometry.kept);
    if (problem_.suits_cpu()) {
      return problem_.is_row_like() || lines < least_lines_abreast ? Strategy::alone
                                                                   : Strategy::abreast;
    }
    const bool can_tile = cell_bytes() > 0 && steps_ >= cells_per_item &&
                          problem_.group_size(local_bytes_per_item()) >= cells_per_item;
    const bool is_busy = lines >= problem_.hardware.compute_units * busy_lines;
    return can_tile && (problem_.is_row_like() || !is_busy) ? Strategy::tiled : Strategy::alone;
  }

  // Few lines spread over the device, and get longer tiles for it.
  dim_t lines_per_group(dim_t lines) const {
    if (strategy_ != Strategy::tiled) return entry_.group_size;
    const dim_t groups = problem_.hardware.compute_units * busy_groups;
    return std::min(ceil_power_of_two(ceil_div(lines, groups)), entry_.group_size);
  }

  // With a light body, addresses are most of the work, and a constant shape of tile folds them.
  bool has_fixed_shape() const { return problem_.unrolls_loads(); }

  void write_start(SourceWriter& source, const Names& initial, const Names& state) const {
    source.locate_inner("begin");
    source.assign(initial, source.feeds());
    source.block("if (begin == 0)",
                 [&] { source.assign(state, source.call(loop_.start, initial)); });
    source.block("else", [&] { source.assign(state, saved(types_, "states", "line")); });
  }

  // Takes a step with new values of the changing feeds, and returns what it stores.
  Names write_step(SourceWriter& source, const Names& state, Names feeds,
                   const Names& changed) const {
    for (std::size_t i = 0, next = 0; i < feeds.size(); ++i) {
      if (changes_[i]) feeds[i] = changed[next++];
    }
    const Names results = source.call(loop_.step, state + feeds);
    const auto first_store = results.begin() + std::ssize(state);
    source.assign(state, {results.begin(), first_store});
    return {first_store, results.end()};
  }

  void write_finish(SourceWriter& source, const Names& state) const {
    source.block(fmt::format("if (end == {})", Signature::extent('i', 0)),
                 [&] { source.write_outputs(source.call(loop_.finish, state)); });
    source.block("else", [&] { save(source, types_, "states", "line", state); });
  }

  // Walks the variable `next` up to `stop`. At step `next + n`, `read` gives the changing feeds,
  // and `take` goes on from them.
  void write_steps(SourceWriter& source, std::string_view stop, const std::function<Names()>& read,
                   const std::function<void(const Names&)>& take) const {
    const Types types = changing(feed_types(problem_.kernel));
    const auto walk = [&](dim_t count) {
      const auto each_step = [&](const Writer& inside) {
        if (count > 1) source.line("#pragma unroll");
        source.block(fmt::format("for (int n = 0; n < {}; ++n)", count), inside);
      };
      source.block(fmt::format("for (; next + {0} <= {1}; next += {0})", count, stop), [&] {
        const Names slices = at(source.arrays("__private", "slices", types, count), "n");
        each_step([&] { source.assign(slices, read()); });
        each_step([&] { take(slices); });
      });
    };
    if (problem_.unrolls_loads() && instructions_of(loop_.step) <= longest_short_step &&
        steps_ >= steps_read_ahead && bytes_of(types) * steps_read_ahead <= most_bytes_read_ahead) {
      walk(steps_read_ahead);
    }
    walk(1);
  }

  void write_lone_walk(SourceWriter& source, const Names& initial, const Names& state) const {
    const ir::Program& body = problem_.kernel.body;
    source.block("if (lid < lines)", [&] {
      // The compiler cannot hoist a load, which any store might change.
      Names inputs = source.inputs();
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (problem_.geometry.inner[0].strides[i] == 0)
          inputs[i] = source.variables("input", {body.params[i]}, {inputs[i]})[0];
      }
      source.line("long next = begin;");
      const auto read = [&] {
        source.locate_inner("next + n");
        return changing(source.call(body, inputs));
      };
      write_steps(source, "end", read, [&](const Names& slices) {
        source.locate_inner("next + n");
        source.write_stores(write_step(source, state, initial, slices));
      });
    });
  }

  void write_walk_abreast(SourceWriter& source, const Names& initial, const Names& state) const {
    source.block("for (long i0 = begin; i0 < end; ++i0)", [&] {
      source.barrier();
      source.block("if (lid < lines)", [&] {
        source.write_stores(write_step(source, state, initial, changing(source.feeds())));
      });
      source.barrier();
    });
  }

  // Defines the `slot` of a line and the `step` of a place in a tile, with neighbours along memory.
  void write_place(SourceWriter& source, std::string_view prefix, std::string_view place) const {
    const bool by_lines = problem_.is_column_like();
    source.line("const int {0}_{1} = ({3}) >> {4}, {0}_{2} = ({3}) & ((1 << {4}) - 1);", prefix,
                by_lines ? "step" : "slot", by_lines ? "slot" : "step", place,
                by_lines ? "line_bits" : "step_bits");
  }

  // Runs `inside` for this work-item's cells of a tile, so that neighbours touch neighbouring
  // addresses. A cell past the tile's edge is not `is_inside`, and gets the coordinates of the
  // nearest one that is, so that loads need no guard and can overlap. Most tiles have no such cell.
  void write_share(SourceWriter& source, const Names& coordinates, const Writer& inside) const {
    const auto each_cell = [&](bool is_whole) {
      if (problem_.unrolls_loads()) source.line("#pragma unroll {}", is_whole ? cells_per_item : 4);
      source.block(fmt::format("for (int n = 0; n < {}; ++n)", cells_per_item), [&] {
        write_place(source, "more", fmt::format("n * {}", entry_.group_size));
        source.line("const int slot = own_slot + more_slot, step = own_step + more_step;");
        source.line(
            "const int cell = own_cell + (more_slot << step_bits) + more_slot + more_step;");
        source.line("const bool is_inside = {};",
                    is_whole ? "true" : "slot < lines && step < length");
        const std::string line = is_whole ? "own_slot + more_slot" : "min(slot, lines - 1)";
        if (coordinates.empty()) source.locate_kept("first + base + " + line);
        for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
          source.line("const long k{} = {}[{}];", axis, coordinates[axis], line);
        }
        source.locate_inner(is_whole ? "tile + own_step + more_step"
                                     : "tile + min(step, length - 1)");
        inside();
      });
    };
    if (!has_fixed_shape()) return each_cell(false);
    source.block("if (lines == 1 << line_bits && length == 1 << step_bits)",
                 [&] { each_cell(true); });
    source.block("else", [&] { each_cell(false); });
  }

  // Where a line's coordinates take divisions, its work-item leaves them in local memory.
  Names write_coordinates(SourceWriter& source) const {
    const std::size_t axes = problem_.geometry.kept.size();
    if (axes == 1) return {};
    Names coordinates =
        source.arrays("__local", "coordinates", Types(axes, ir::Type::i64), entry_.group_size);
    for (std::size_t axis = 0; axis < axes; ++axis) {
      source.line("{}[lid] = k{};", coordinates[axis], axis);
    }
    source.barrier();
    return coordinates;
  }

  void write_tiled_walk(SourceWriter& source, const Names& initial, const Names& state) const {
    const dim_t cells = entry_.group_size * padded_cells_per_item;
    const Names feeds =
        at(source.arrays("__local", "feeds", changing(feed_types(problem_.kernel)), cells), "cell");
    const Names stores = at(source.arrays("__local", "stores", store_types(), cells), "cell");
    const Names coordinates = write_coordinates(source);
    source.line("const int step_bits = {} - line_bits;",
                log2_of(entry_.group_size * cells_per_item));
    write_place(source, "own", "(int)lid");
    source.line("const int own_cell = (own_slot << step_bits) + own_slot + own_step;");
    source.block("for (long tile = begin; tile < end; tile += 1 << step_bits)", [&] {
      source.line("const int length = min(end - tile, 1l << step_bits);");
      if (!feeds.empty())
        write_share(source, coordinates, [&] { source.assign(feeds, changing(source.feeds())); });
      source.barrier();
      source.line("int next = 0;");
      const auto find_cell = [&] {
        source.line("const int cell = ((int)lid << step_bits) + (int)lid + next + n;");
      };
      const auto read = [&] {
        find_cell();
        return Names(feeds);
      };
      write_steps(source, "(lid < lines ? length : 0)", read, [&](const Names& slices) {
        find_cell();
        source.assign(stores, write_step(source, state, initial, slices));
      });
      source.barrier();
      if (stores.empty()) return;
      write_share(source, coordinates,
                  [&] { source.block("if (is_inside)", [&] { source.write_stores(stores); }); });
    });
  }

  Problem problem_;
  const jit::Loop& loop_;
  Types types_;
  std::vector<bool> changes_;
  dim_t steps_;
  Pace pace_;
  Strategy strategy_;
  EntryPoint entry_;
};

}  // namespace
}  // namespace loops

std::unique_ptr<Schedule> recur_schedule(const Problem& problem) {
  return std::make_unique<loops::Recur>(problem);
}

}  // namespace ingot::opencl
