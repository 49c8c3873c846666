// A work-item for each segment: for CPUs, and for a few short rows.
#include "jit/opencl/patterns/scan/form.hpp"

namespace ingot::opencl::scan {
namespace {

class Segments final : public Form {
 public:
  explicit Segments(const Problem& problem) : problem_(problem), reducer_(problem.kernel.reducer) {}

  Tasks tasks() const override {
    const dim_t end = problem_.geometry.output_end;
    return {.bands = volume(problem_.geometry.kept),
            .rows_per_band = 1,
            .leaves = ceil_div(end, jit::segment_length),
            .elements = std::min(end, jit::segment_length),
            .is_column_like = problem_.is_column_like()};
  }
  dim_t leaf_length() const override { return jit::segment_length; }
  dim_t group_size() const override { return problem_.group_size(); }
  dim_t items_per_task() const override { return 1; }

  void write_totals(SourceWriter& source, const Tree& tree) const override {
    write_task(source, tree, [&] {
      const Names state =
          source.variables("state", tree.types(), source.call(reducer_.passes[0].start, {}));
      write_fold(source, state, "0", "length", [] {});
      tree.store(source, "totals", "row * leaves + leaf", state);
    });
  }

  void write_results(SourceWriter& source, const Tree& tree,
                     const std::function<Names()>& carry) const override {
    write_task(source, tree, [&] {
      source.block("if (first + length > begin)", [&] {
        const Names state = carry();
        source.line("const int skipped = max(begin - first, 0l);");
        write_fold(source, state, "0", "skipped", [] {});
        write_fold(source, state, "skipped", "length", [&] {
          source.write_outputs(source.call(reducer_.finish, state + Names{"first + i + 1"}));
        });
      });
    });
  }

 private:
  // Runs `inside` if the task exists, with its segment's `first` position and `length`.
  static void write_task(SourceWriter& source, const Tree& tree, const Writer& inside) {
    source.block("if (item < rows * leaves)", [&] {
      tree.write_task(source, "item");
      source.line("const long first = (first_leaf + leaf) * {};", jit::segment_length);
      source.line("const int length = min(end - first, {}l);", jit::segment_length);
      source.locate_kept("first_row + row");
      inside();
    });
  }

  void write_fold(SourceWriter& source, const Names& state, std::string_view from,
                  std::string_view to, const Writer& after_each) const {
    source.block(fmt::format("for (int i = {}; i < {}; ++i)", from, to), [&] {
      source.locate_inner("first + i");
      source.assign(state,
                    source.call(reducer_.passes[0].update, state + source.feeds() + Names{"i"}));
      after_each();
    });
  }

  Problem problem_;
  const jit::Reducer& reducer_;
};

}  // namespace

std::unique_ptr<Form> segments_form(const Problem& problem) {
  return std::make_unique<Segments>(problem);
}

}  // namespace ingot::opencl::scan
