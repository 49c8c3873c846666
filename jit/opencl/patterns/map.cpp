// Element-wise kernels: one work-item per element, neighbours along the last axis.
#include "jit/opencl/patterns/schedule.hpp"

namespace ingot::opencl {
namespace {

// Rows shorter than this many work-groups would leave too much of their last one idle.
constexpr dim_t least_groups_per_row = 4;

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

// A work-group stays within one row, so all its items share the divisions.
class RowMap final : public Schedule {
 public:
  explicit RowMap(const Job& job)
      : job_(job), stage_{"map_rows", {}, {"first", "row_groups", "columns"}, job.group_size()} {}

  void write(Source& source) const override {
    source.stage(stage_, [&] {
      source.line("const long row = quotient(first + group, row_groups);");
      source.line("const long column = (first + group - row * row_groups) * {} + lid;",
                  stage_.group_size);
      source.block("if (column < columns)", [&] {
        source.locate_kept("row", "column");
        source.feeds();
      });
    });
  }

  void enqueue(Run& run) const override {
    const dim_t columns = job_.geometry.kept.back().extent;
    const dim_t row_groups = ceil_div(columns, stage_.group_size);
    in_parts(volume(job_.geometry.kept) / columns * row_groups,
             job_.units_per_launch(stage_.group_size), [&](dim_t first, dim_t groups) {
               run.launch(stage_, groups * stage_.group_size, {}, {first, row_groups, columns});
             });
  }

 private:
  Job job_;
  Stage stage_;
};

}  // namespace

std::unique_ptr<Schedule> map_schedule(const Job& job) {
  const auto& axes = job.geometry.kept;
  if (axes.size() > 1 && axes.back().extent >= least_groups_per_row * job.group_size()) {
    return std::make_unique<RowMap>(job);
  }
  return std::make_unique<FlatMap>(job);
}

}  // namespace ingot::opencl
