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
  explicit FlatMap(const Job& job)
      : job_(job), stage_{"map", {}, {"first", "count"}, job.group_size()} {}

  void write(Source& source) const override {
    source.stage(stage_, [&] {
      source.block("if (item < count)", [&] {
        source.locate_kept("first + item");
        source.feeds();
      });
    });
  }

  void enqueue(Run& run) const override {
    in_parts(volume(job_.geometry.kept), job_.units_per_launch(1),
             [&](dim_t first, dim_t count) { run.launch(stage_, count, {}, {first, count}); });
  }

 private:
  Job job_;
  Stage stage_;
};

// A work-group takes a stretch of one row, so all its items share the divisions. On a CPU it is one
// work-item with a loop, whose vectors need no masks as those made of guarded work-items do.
class RowMap final : public Schedule {
 public:
  explicit RowMap(const Job& job)
      : job_(job),
        stretch_(job.suits_cpu() ? std::min(job.units_per_launch(1), cpu_stretch)
                                 : job.group_size()),
        stage_{"map_rows",
               {},
               {"first", "stretches", "stretch", "columns"},
               job.suits_cpu() ? 1 : stretch_} {}

  void write(Source& source) const override {
    const auto element = [&] {
      source.locate_kept("row", "column");
      source.feeds();
    };
    source.stage(stage_, [&] {
      source.line("const long row = quotient(first + group, stretches);");
      source.line("const long begin = (first + group - row * stretches) * stretch;");
      if (job_.suits_cpu()) {
        source.line("const long end = min(begin + stretch, columns);");
        source.line("#pragma clang loop vectorize(assume_safety)");
        source.block("for (long column = begin; column < end; ++column)", element);
      } else {
        source.line("const long column = begin + lid;");
        source.block("if (column < columns)", element);
      }
    });
  }

  void enqueue(Run& run) const override {
    const dim_t columns = job_.geometry.kept.back().extent;
    const dim_t stretches = ceil_div(columns, stretch_);
    in_parts(volume(job_.geometry.kept) / columns * stretches, job_.units_per_launch(stretch_),
             [&](dim_t first, dim_t groups) {
               run.launch(stage_, groups * stage_.group_size, {},
                          {first, stretches, stretch_, columns});
             });
  }

 private:
  Job job_;
  dim_t stretch_;
  Stage stage_;
};

}  // namespace

std::unique_ptr<Schedule> map_schedule(const Job& job) {
  const auto& axes = job.geometry.kept;
  const dim_t columns = axes.back().extent;
  if (job.suits_cpu() ? columns >= least_cpu_row
                      : axes.size() > 1 && columns >= least_groups_per_row * job.group_size()) {
    return std::make_unique<RowMap>(job);
  }
  return std::make_unique<FlatMap>(job);
}

}  // namespace ingot::opencl
