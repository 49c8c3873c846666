// The vectors that a CPU's compiler makes of a loop need no masks, as those of guarded work-items
// do.
#include "jit/opencl/patterns/map/forms.hpp"

namespace ingot::opencl::maps {
namespace {

constexpr dim_t longest_stretch = 16384;

class LoopedMap final : public Schedule {
 public:
  explicit LoopedMap(const Problem& problem)
      : problem_(problem),
        stretch_(std::min(problem.units_per_launch(1), longest_stretch)),
        entry_{.name = "map_rows",
               .words = {"first", "stretches", "stretch", "columns"},
               .divisors = {"stretches"}} {}

  void write(SourceWriter& source) const override {
    source.entry_point(entry_, [&] {
      const std::string row = source.divide("number", "first + group", "stretches");
      source.line("const long begin = number * stretch, end = min(begin + stretch, columns);");
      source.line("#pragma clang loop vectorize(assume_safety)");
      source.block("for (long column = begin; column < end; ++column)", [&] {
        source.locate_kept(row, "column");
        source.feeds();
      });
    });
  }

  void enqueue(Enqueuer& enqueuer) const override {
    const dim_t columns = problem_.geometry.kept.back().extent;
    const dim_t stretches = ceil_div(columns, stretch_);
    in_parts(volume(problem_.geometry.kept) / columns * stretches,
             problem_.units_per_launch(stretch_), [&](dim_t first, dim_t groups) {
               enqueuer.launch(entry_, groups, {}, {first, stretches, stretch_, columns});
             });
  }

 private:
  Problem problem_;
  dim_t stretch_;
  EntryPoint entry_;
};

}  // namespace

std::unique_ptr<Schedule> looped_map(const Problem& problem) {
  return std::make_unique<LoopedMap>(problem);
}

}  // namespace ingot::opencl::maps
