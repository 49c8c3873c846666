// The steps of a few rows in one work-group, so that only their inputs and results touch memory.
//
// What has an element at each position stays with the work-item that made it. What has one for each
// row is made by the row's *leader*, the work-item whose `lid` is the row's number, and shared.
#include "jit/opencl/patterns/rows/row_passes.hpp"

namespace ingot::opencl {
namespace {

using jit::RowOperand;
using jit::RowStep;
using rows::Arena;
using rows::Layout;
using rows::RowPasses;

constexpr dim_t local_bytes_for_driver = 1024;
// Inputs that several steps read stay in registers up to this much, and are otherwise read again.
constexpr dim_t most_kept_bytes = 256;

// What a value is once it has been through memory.
std::string as_stored(ir::Storage storage, std::string_view value) {
  return loaded(storage,
                fmt::format("({})({})", c_type(storage), to_bits(loaded_type(storage), value)));
}

// The shared array of each value that a row has one of.
Names take_values(const jit::RowSteps& steps, const Layout& layout, Arena& arena) {
  Names arrays(steps.values.size());
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const auto [storage, is_per_element] = steps.values[i];
    if (!is_per_element) arrays[i] = arena.take({loaded_type(storage)}, layout.rows())[0];
  }
  return arrays;
}

class StepWriter {
 public:
  StepWriter(SourceWriter& source, const Layout& layout, bool is_local)
      : source_(source),
        kernel_(source.kernel()),
        steps_(*kernel_.row_steps),
        layout_(layout),
        is_local_(is_local),
        values_(take_values(steps_, layout, arena_)),
        kept_(kernel_.inputs.size()) {}

  void write() {
    source_.line("const int elements = {};", Signature::extent('i', 0));
    source_.line("const int own_row = (uint)lid / {};", layout_.items);
    // Past the last row, a work-item repeats that one's work and writes nothing.
    source_.line("const int own_rows = min(rows - group * {0}, {0}l);", layout_.rows());
    source_.line("const long group_row = first_row + group * {};", layout_.rows());
    source_.locate_kept("group_row + min(own_row, own_rows - 1)");
    for (std::size_t i = 0; i < values_.size(); ++i) {
      if (values_[i].empty()) values_[i] = private_array(steps_.values[i].storage);
    }
    for (const RowStep& step : steps_.steps) {
      if (step.kernel.pattern == jit::Pattern::reduce) {
        layout_.is_lone ? write_lone_reduction(step)
                        : arena_.borrow([&] { write_reduction(step); });
      } else if (step.is_per_element) {
        write_elements(step, [](const std::vector<Names>&) {});
      } else {
        as_leader([&] { write_row_map(step); });
      }
    }
  }

 private:
  std::string private_array(ir::Storage storage) {
    return source_.arrays("__private", "own", {loaded_type(storage)}, layout_.share())[0];
  }

  Names elements_of(std::string_view array) const {
    Names elements;
    for (dim_t j = 0; j < layout_.strip.size(); ++j)
      elements.push_back(fmt::format("{}[part * {} + {}]", array, layout_.strip.size(), j));
    return elements;
  }

  // The inputs that this step is the first to read, and that are worth keeping for later ones.
  std::vector<std::size_t> keep_inputs(const RowStep& step) {
    std::vector<std::size_t> fresh;
    for (std::size_t input = 0; input < kept_.size(); ++input) {
      const auto reads = [&](const RowStep& reader) {
        return reader.is_per_element &&
               std::ranges::count(reader.operands, std::optional(input), &RowOperand::operand) > 0;
      };
      const auto& storage = kernel_.inputs[input];
      if (!storage || !kept_[input].empty() || source_.axes('i')[0].strides[input] == 0 ||
          !reads(step) || std::ranges::count_if(steps_.steps, reads) < 2)
        continue;
      kept_bytes_ += layout_.share() * bytes_of({loaded_type(*storage)});
      if (kept_bytes_ > most_kept_bytes) continue;
      kept_[input] = private_array(*storage);
      fresh.push_back(input);
    }
    return fresh;
  }

  Names read(const RowOperand& input) {
    if (!input.value) {
      const std::size_t operand = input.operand.value();
      return kept_[operand].empty() ? load_strip(source_, layout_.strip, operand)
                                    : elements_of(kept_[operand]);
    }
    const std::string& array = values_[*input.value];
    if (steps_.values[*input.value].is_per_element) return elements_of(array);
    const Names own = source_.variables(
        "of_row", {loaded_type(steps_.values[*input.value].storage)}, at({array}, "own_row"));
    return Names(as_size(layout_.strip.size()),
                 own[0]);  // NOLINT(modernize-return-braced-init-list)
  }

  // Runs the body at each of the work-item's elements, and hands on the feeds of each strip.
  void write_elements(const RowStep& step,
                      const std::function<void(const std::vector<Names>&)>& use) {
    if (std::exchange(leaders_wrote_, false) && !layout_.is_lone)
      rows::write_barrier(source_, is_local_);
    const std::vector<std::size_t> fresh = keep_inputs(step);
    const Strip& strip = layout_.strip;
    source_.block(fmt::format("for (int part = 0; part < {}; ++part)", layout_.parts), [&] {
      source_.line("const int column = (uint)lid % {} * {} + part * {};", layout_.items,
                   strip.width, layout_.items * strip.size());
      source_.line("const int room = elements - column;");
      source_.line("const long i0 = room > 0 ? column : 0;");
      for (const std::size_t input : fresh)
        source_.assign(elements_of(kept_[input]), load_strip(source_, strip, input));
      std::vector<Names> inputs(step.kernel.inputs.size());
      for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = read(step.operands[i]);
      use(run_body(source_, step.kernel, inputs, strip.size(),
                   [&](std::size_t i, const Names& values) {
                     write_strip(step.operands[step.kernel.first_store() + i], values);
                   }));
    });
  }

  void write_strip(const RowOperand& store, Names values) {
    if (store.operand) {
      source_.block("if (room > 0 && own_row < own_rows)",
                    [&] { store_strip(source_, layout_.strip, *store.operand, values); });
    }
    const std::size_t value = store.value.value();
    for (std::string& each : values) each = as_stored(steps_.values[value].storage, each);
    source_.assign(elements_of(values_[value]), values);
  }

  void write_reduction(const RowStep& step) {
    RowPasses passes(step.kernel, layout_, arena_, is_local_);
    write_elements(step,
                   [&](const std::vector<Names>& feeds) { passes.write_feeds(source_, feeds); });
    passes.write_summaries(source_);
    as_leader(
        [&] { write_row_values(step, step.kernel.first_output(), passes.write_results(source_)); });
  }

  void write_lone_reduction(const RowStep& step) {
    const jit::Reducer& reducer = step.kernel.reducer;
    write_elements(step, [&](const std::vector<Names>& feeds) {
      const Names summary = reductions::write_passes(source_, reducer, feeds);
      write_row_values(step, step.kernel.first_output(),
                       source_.call(reducer.finish, summary + Names{"elements"}));
    });
  }

  void as_leader(const Writer& inside) {
    source_.block(fmt::format("if (lid < {})", layout_.rows()), [&] {
      source_.locate_kept("group_row + min((int)lid, own_rows - 1)");
      source_.line("const long i0 = 0;");
      inside();
    });
    leaders_wrote_ = true;
  }

  void write_row_map(const RowStep& step) {
    Names inputs;
    for (const auto& [operand, value] : std::span(step.operands).first(step.kernel.first_store())) {
      inputs.push_back(value ? values_[*value] + "[lid]"
                             : source_.input(operand.value(), source_.index_of(operand.value())));
    }
    write_row_values(step, step.kernel.first_store(), source_.call(step.kernel.body, inputs));
  }

  void write_row_values(const RowStep& step, std::size_t first, const Names& results) {
    for (std::size_t i = 0; i < results.size(); ++i) {
      const auto& [operand, value] = step.operands[first + i];
      source_.line("{}[lid] = {};", values_[value.value()],
                   as_stored(steps_.values[value.value()].storage, results[i]));
      if (!operand) continue;
      const std::size_t output = *operand - kernel_.first_output();
      source_.block("if (lid < own_rows)", [&] { source_.write_outputs({results[i]}, output); });
    }
  }

  SourceWriter& source_;
  const jit::Kernel& kernel_;
  const jit::RowSteps& steps_;
  const Layout& layout_;
  bool is_local_;
  Arena arena_;
  Names values_;  // the array that holds each
  Names kept_;    // the same for each input, if there is one
  dim_t kept_bytes_ = 0;
  // Whether the others must wait before they read a row's values or reuse the arena.
  bool leaders_wrote_ = false;
};

class Rows final : public Schedule {
 public:
  explicit Rows(const Problem& problem)
      : problem_(problem),
        layout_(problem),
        entry_{"row_steps", {"scratch"}, {"first_row", "rows"}, layout_.group_size} {
    take_values(*problem.kernel.row_steps, layout_, arena_);
    for (const RowStep& step : problem.kernel.row_steps->steps) {
      if (step.kernel.pattern == jit::Pattern::reduce && !layout_.is_lone)
        arena_.borrow([&] { const RowPasses passes(step.kernel, layout_, arena_, true); });
    }
    is_local_ =
        arena_.words() * word_bytes + local_bytes_for_driver <= problem.hardware.local_bytes;
    groups_ = std::min(ceil_div(volume(problem.geometry.kept), layout_.rows()),
                       problem.units_per_launch(layout_.rows() * problem.geometry.inner[0].extent,
                                                is_local_ ? 0 : arena_.words() * word_bytes));
  }

  void write(SourceWriter& source) const override {
    source.entry_point(entry_, [&] {
      arena_.declare(source, is_local_);
      StepWriter(source, layout_, is_local_).write();
    });
  }

  dim_t scratch_words() const override { return is_local_ ? 0 : groups_ * arena_.words(); }

  void enqueue(Enqueuer& enqueuer) const override {
    cl_mem scratch = is_local_ ? nullptr : enqueuer.scratch(scratch_words());
    in_parts(volume(problem_.geometry.kept), groups_ * layout_.rows(),
             [&](dim_t first, dim_t rows) {
               enqueuer.launch(entry_, rows * layout_.items, {scratch}, {first, rows});
             });
  }

 private:
  Problem problem_;
  Layout layout_;
  EntryPoint entry_;
  Arena arena_;
  bool is_local_;
  dim_t groups_;  // of one launch
};

}  // namespace

std::unique_ptr<Schedule> rows_schedule(const Problem& problem) {
  return std::make_unique<Rows>(problem);
}

}  // namespace ingot::opencl
