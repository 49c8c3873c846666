// The work-items form a grid like the positions, in which the strips' axis has only `share` steps.
// So each finds its coordinates once, whatever the shape.
//
// Along the last axis a warp takes one run of neighbours after another, at distances that are
// constants of the source. Along any other, a strip's positions are `share` apart.
#include <ranges>

#include "jit/opencl/patterns/map/forms.hpp"

namespace ingot::opencl::maps {
namespace {

// Shorter rows would leave too much of their last warp idle.
constexpr dim_t least_runs_for_two = 8;

class StripMap final : public Schedule {
 public:
  StripMap(const Problem& problem, Walk walk)
      : problem_(problem),
        walk_(std::move(walk)),
        size_(longest_strip(problem)),
        entry_{.name = "map",
               .words = {"first", "count", "share"},
               .group_size = problem.group_size(),
               .divisors = {"share"}} {
    if (!fills_device(problem, volume(problem.geometry.kept) / size_)) size_ = 1;
    axis_ = size_ > 1 ? best_axis() : walk_.last();
    const jit::Axis& along = problem.geometry.kept[axis_];
    size_ = std::min(size_, ceil_power_of_two(along.extent));
    width_ = takes_runs() ? vector_width(problem, along, size_) : 1;
    // The second strip shares the first one's work on coordinates.
    if (takes_runs() && along.extent >= least_runs_for_two * warp_size * size_ &&
        fills_device(problem, volume(problem.geometry.kept) / size_ / 2))
      strips_ = 2;
    share_ = takes_runs() ? ceil_div(along.extent, warp_size * size_ * strips_) * warp_size
                          : ceil_div(along.extent, size_);
  }

  void write(SourceWriter& source) const override {
    source.entry_point(entry_, [&] {
      source.block("if (item < count)", [&] {
        write_coordinates(source);
        takes_runs() ? write_runs(source) : write_spread(source);
      });
    });
  }

  void enqueue(Enqueuer& enqueuer) const override {
    in_parts(volume(problem_.geometry.kept) / extent(axis_) * share_,
             problem_.units_per_launch(size_ * strips_), [&](dim_t first, dim_t count) {
               enqueuer.launch(entry_, count, {}, {first, count, share_});
             });
  }

 private:
  dim_t extent(std::size_t axis) const { return problem_.geometry.kept[axis].extent; }
  bool takes_runs() const { return size_ > 1 && axis_ == walk_.last(); }

  std::size_t best_axis() const {
    // The strip then uses all of each cache line that a crossed input brings.
    if (walk_.crossing && extent(*walk_.crossing) <= size_) return *walk_.crossing;
    if (extent(walk_.last()) >= warp_size * size_) return walk_.last();
    return std::ranges::max(walk_.axes.numbers, {}, [&](std::size_t axis) { return extent(axis); });
  }

  // Along the strips' axis that is `step`, in the grid.
  void write_coordinates(SourceWriter& source) const {
    std::string rest = "first + item";
    for (const std::size_t axis : walk_.axes.numbers | std::views::reverse) {
      const std::string name = axis == axis_ ? "step" : fmt::format("k{}", axis);
      if (axis == walk_.axes.numbers.front()) {
        source.line("const long {} = {};", name, rest);
      } else {
        rest = source.divide(name, rest, axis == axis_ ? "share" : Signature::extent('k', axis));
      }
    }
  }

  void write_spread(SourceWriter& source) const {
    source.line("const long k{0} = step, room = {1} - step;", axis_, Signature::extent('k', axis_));
    const bool only_last_may_lack = (size_ - 1) * share_ <= extent(axis_);
    run_strip(source, {.axis = axis_,
                       .count = size_,
                       .spacing = "share",
                       .room = "room",
                       .certain = only_last_may_lack ? size_ - 1 : 0});
  }

  void write_runs(SourceWriter& source) const {
    const std::string length = Signature::extent('k', axis_);
    source.line("const long lane = step & {};", warp_size - 1);
    source.line("const long start = (step - lane) * {} + lane * {};", size_ * strips_, width_);
    source.line("const long whole = {} & -{};", length, width_);
    source.line("const long k{} = start;", axis_);
    source.line("const int room = min(whole - start, {}l);", warp_size * size_ * strips_);
    // Each lies within the one before, so that a compiler knows its addresses already.
    for (dim_t i = 0; i < strips_; ++i) {
      source.open(fmt::format("if (room > {})", i * warp_size * size_));
      run_strip(source, {.axis = axis_,
                         .count = size_ / width_,
                         .spacing = std::to_string(warp_size * width_),
                         .width = width_,
                         .room = "room",
                         .skipped = i * size_ / width_});
    }
    for (dim_t i = 0; i < strips_; ++i) source.close();
    if (extent(axis_) % width_ == 0) return;
    source.block(fmt::format("if (whole + step < {})", length), [&] {
      source.line("const long k{} = whole + step;", axis_);
      source.feeds();
    });
  }

  Problem problem_;
  Walk walk_;
  dim_t size_;        // of a strip
  dim_t strips_ = 1;  // of a work-item
  std::size_t axis_;
  dim_t width_;
  dim_t share_;
  EntryPoint entry_;
};

}  // namespace

std::unique_ptr<Schedule> strip_map(const Problem& problem, const Walk& walk) {
  return std::make_unique<StripMap>(problem, walk);
}

}  // namespace ingot::opencl::maps
