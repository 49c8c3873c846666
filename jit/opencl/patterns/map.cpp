// Element-wise kernels: one work-item per element, neighbours along the last axis.
#include "jit/opencl/patterns/schedule.hpp"

namespace ingot::opencl {
namespace {

// Rows shorter than this many work-groups would leave too much of their last one idle.
constexpr dim_t least_groups_per_row = 4;
constexpr dim_t least_cpu_row = 16;
constexpr dim_t cpu_stretch = 16384;

// Each work-item divides its position into coordinates.
class FlatMap final : public Schedule {
 public:
  explicit FlatMap(const Problem& problem)
      : problem_(problem), entry_{"map", {}, {"first", "count"}, problem.group_size()} {}

  void write(SourceWriter& source) const override {
    source.entry_point(entry_, [&] {
      source.block("if (item < count)", [&] {
        source.locate_kept("first + item");
        source.feeds();
      });
    });
  }

  void enqueue(Enqueuer& enqueuer) const override {
    in_parts(volume(problem_.geometry.kept), problem_.units_per_launch(1),
             [&](dim_t first, dim_t count) { enqueuer.launch(entry_, count, {}, {first, count}); });
  }

 private:
  Problem problem_;
  EntryPoint entry_;
};

// A work-group takes `stretch` adjacent elements of one row, so all its items share the divisions.
// On a CPU it is one work-item with a loop, whose vectors need no masks as those made of guarded
// work-items do.
class RowMap final : public Schedule {
 public:
  explicit RowMap(const Problem& problem)
      : problem_(problem),
        stretch_(problem.suits_cpu() ? std::min(problem.units_per_launch(1), cpu_stretch)
                                     : problem.group_size()),
        entry_{"map_rows",
               {},
               {"first", "stretches", "stretch", "columns"},
               problem.suits_cpu() ? 1 : stretch_} {}

  void write(SourceWriter& source) const override {
    const auto element = [&] {
      source.locate_kept("row", "column");
      source.feeds();
    };
    source.entry_point(entry_, [&] {
      source.line("const long row = quotient(first + group, stretches);");
      source.line("const long begin = (first + group - row * stretches) * stretch;");
      if (problem_.suits_cpu()) {
        source.line("const long end = min(begin + stretch, columns);");
        source.line("#pragma clang loop vectorize(assume_safety)");
        source.block("for (long column = begin; column < end; ++column)", element);
      } else {
        source.line("const long column = begin + lid;");
        source.block("if (column < columns)", element);
      }
    });
  }

  void enqueue(Enqueuer& enqueuer) const override {
    const dim_t columns = problem_.geometry.kept.back().extent;
    const dim_t stretches = ceil_div(columns, stretch_);
    in_parts(volume(problem_.geometry.kept) / columns * stretches,
             problem_.units_per_launch(stretch_), [&](dim_t first, dim_t groups) {
               enqueuer.launch(entry_, groups * entry_.group_size, {},
                               {first, stretches, stretch_, columns});
             });
  }

 private:
  Problem problem_;
  dim_t stretch_;
  EntryPoint entry_;
};

}  // namespace

std::unique_ptr<Schedule> map_schedule(const Problem& problem) {
  const auto& axes = problem.geometry.kept;
  const dim_t columns = axes.back().extent;
  if (problem.suits_cpu()
          ? columns >= least_cpu_row
          : axes.size() > 1 && columns >= least_groups_per_row * problem.group_size()) {
    return std::make_unique<RowMap>(problem);
  }
  return std::make_unique<FlatMap>(problem);
}

}  // namespace ingot::opencl
