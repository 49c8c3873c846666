// Loops that run at each position until it is done. Threads share small tiles, since no one knows
// which will take long, and a tile takes rounds until none of its lanes goes on.
#include "jit/cpu/schedules/loops/sweeps.hpp"
#include "jit/cpu/schedules/loops/watch.hpp"
#include "jit/cpu/schedules/schedules.hpp"
#include "jit/cpu/single_call.hpp"
#include "jit/cpu/threads.hpp"
#include "jit/cpu/tiling.hpp"

namespace ingot::cpu {
namespace {

using jit::Geometry;
using jit::Kernel;

constexpr dim_t widest_tile = 1024;
constexpr dim_t enough_tiles = 64;
// A guess, for deciding how good the first code must be.
constexpr dim_t usual_steps = 16;

Items choose_tiles(const Kernel& kernel, const jit::Axes& axes) {
  const dim_t width = floor_power_of_two(volume(axes) / enough_tiles);
  return {axes, best_lane_axis(kernel, axes), std::clamp(width, fewest_lanes, widest_tile)};
}

class IterateLaunch final : public CpuLaunch {
 public:
  IterateLaunch(const Kernel& kernel, const Geometry& geometry)
      : kernel_(kernel),
        items_(choose_tiles(kernel, geometry.kept)),
        round_steps_(steps_per_round(kernel, items_.width())),
        step_work_(static_cast<double>(items_.total()) *
                   static_cast<double>(work_per_step(kernel))),
        fields_(memoised(kernel, round_fields)),
        round_(memoised(kernel, build_iterate, shape(true))) {}

  std::string_view run(const jit::Arguments& arguments) const override {
    const RunArguments run{arguments, executor()};
    const auto limit = static_cast<dim_t>(arguments.scalars[as_size(kernel_.loop.limit)]);
    Job job{run, Cursor(kernel_, arguments), Watch(arguments.watcher)};
    round_.routine->prepare(run.executor, lane_steps(limit));
    const dim_t done = take_short_tiles(job, limit);
    const auto work = [&](Tasks& tasks) {
      const States states(fields_, items_.width());
      while (const auto tile = tasks.next()) {
        if (take_tile(job, states, done + *tile, limit) == Outcome::stopped) return;
      }
    };
    if (done < items_.tiles()) {
      share(items_.tiles() - done, workers_for(step_work_ * static_cast<double>(limit)),
            std::cref(work));
    }
    return round_.routine->executor_name(run.executor);
  }

  std::optional<SingleCall> single_call() const override {
    if (items_.tiles() > 1) return {};
    SingleCall call{&memoised(kernel_, build_iterate, shape(false)),
                    {},
                    1,
                    items_.width(),
                    lane_steps(usual_steps)};
    for (const dim_t stride : items_.axis().strides) call.ports.push_back({{.lane = stride}});
    return call;
  }

 private:
  struct Job {
    const RunArguments& run;
    Cursor origin;
    Watch watch;
  };

  enum class Outcome : std::uint8_t { done, out_of_steps, stopped };

  LoopShape shape(bool in_rounds) const {
    LoopShape shape{.lanes = lanes_hint(items_.width()), .in_rounds = in_rounds};
    for (std::size_t i = 0; i < kernel_.operands(); ++i) {
      const dim_t stride = shape.lanes == 1 ? 0 : items_.axis().strides[i];
      shape.operands.push_back({storage_of(kernel_, i), if_common(stride)});
    }
    return shape;
  }

  dim_t lane_steps(dim_t limit) const {
    return std::min(items_.total(), dim_t{1} << 40) * std::min(limit, usual_steps);
  }

  // Few elements are worth sharing only if they take many steps. So this thread first tries the
  // tiles with as many as it should take alone, and returns how many of them that finished.
  dim_t take_short_tiles(Job& job, dim_t limit) const {
    if (items_.tiles() == 1 || is_worth_sharing(step_work_ * usual_steps)) return 0;
    dim_t steps = usual_steps;
    while (!is_worth_sharing(step_work_ * static_cast<double>(steps))) steps *= 2;
    const States states(fields_, items_.width());
    for (dim_t tile = 0; tile < items_.tiles(); ++tile) {
      if (take_tile(job, states, tile, std::min(steps, limit)) != Outcome::done && steps < limit)
        return tile;
    }
    return items_.tiles();
  }

  Outcome take_tile(Job& job, const States& states, dim_t tile, dim_t limit) const {
    Cursor at = job.origin;
    dim_t first = 0;
    dim_t end = items_.seek(tile, at);
    const auto are_done = [&](dim_t from, dim_t to) {
      return states.all_zero(fields_.size() - 1, from, to - from);
    };
    for (dim_t left = limit; left > 0;) {
      if (!job.watch.goes_on()) return Outcome::stopped;
      // A long loop has told the routine nothing of its length.
      if (left < limit) round_.routine->prepare(job.run.executor, (end - first) * round_steps_);
      const dim_t steps = std::min(left, round_steps_);
      Invocation call(round_, job.run);
      for (std::size_t i = 0; i < kernel_.operands(); ++i)
        call.bind(at[i], {.lane = items_.axis().strides[i]});
      states.bind(call.bind(steps).bind(left < limit ? 1 : 0), first, {});
      call.run(1, end - first);
      left -= steps;
      if (are_done(first, end)) return Outcome::done;
      // The next round leaves out what is done at either end, but keeps its vectors whole.
      constexpr dim_t unit = fewest_lanes;
      for (; first + unit < end && are_done(first, first + unit); first += unit)
        at.advance(items_.axis(), unit);
      while (are_done((end - 1) / unit * unit, end)) end = (end - 1) / unit * unit;
    }
    return Outcome::out_of_steps;
  }

  const Kernel& kernel_;
  Items items_;
  dim_t round_steps_;
  double step_work_;  // of all the elements
  const Fields& fields_;
  const Sweep& round_;
};

}  // namespace

std::unique_ptr<jit::Launch> schedule_iterate(const Kernel& kernel, const Geometry& geometry) {
  return std::make_unique<IterateLaunch>(kernel, geometry);
}

}  // namespace ingot::cpu
