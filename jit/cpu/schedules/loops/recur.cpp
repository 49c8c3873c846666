// Loops along one axis. Each line is a lane, and threads share tiles of lines. Where a tile's steps
// would skip through memory, it takes them in short rounds.
#include <cstdlib>
#include "jit/cpu/schedules/loops/sweeps.hpp"
#include "jit/cpu/schedules/loops/watch.hpp"
#include "jit/cpu/schedules/schedules.hpp"
#include "jit/cpu/single_call.hpp"
#include "jit/cpu/threads.hpp"
#include "jit/cpu/tiling.hpp"
#include "jit/cpu/transpose.hpp"

namespace ingot::cpu {
namespace {

using jit::Axis;
using jit::Geometry;
using jit::Kernel;

dim_t knob(const char* name, dim_t usual) {
  const char* text = std::getenv(name);
  return text ? std::atol(text) : usual;
}

constexpr dim_t widest_tile = 2048;
constexpr dim_t enough_tiles = 8;
// Up to this many bytes, the operands stay in cache however they are walked.
constexpr dim_t cached_bytes = dim_t{256} << 10;
// The runs of memory that a core's prefetcher can follow at once.
constexpr dim_t followed_runs = 16;
// The elements of one operand that are transposed at once, and the fewest lines and steps for which
// that is worth it.
constexpr dim_t transposed_elements = 4096;
constexpr dim_t fewest_transposed = 8;
// A single line's feeds are computed with vector code if they take so many instructions, for so
// many steps at once. Cheaper ones are done while each step waits for the one before.
constexpr dim_t least_fed_work = 24;
constexpr dim_t fewest_fed_steps = 32;
constexpr dim_t most_fed_steps = 512;

class RecurLaunch final : public CpuLaunch {
 public:
  RecurLaunch(const Kernel& kernel, const Geometry& geometry)
      : kernel_(kernel),
        along_(geometry.inner[0]),
        lane_steps_(volume(geometry.kept) * along_.extent),
        work_(static_cast<double>(lane_steps_) * work_per_element(kernel)),
        items_(choose_tiles(geometry.kept)),
        round_steps_(choose_round()),
        fields_(memoised(kernel, round_fields)) {
    LoopShape shape{.lanes = lanes_hint(items_.width())};
    for (std::size_t i = 0; i < kernel.operands(); ++i) {
      strides_.push_back(
          {.lane = shape.lanes == 1 ? 0 : items_.axis().strides[i], .step = along_.strides[i]});
    }
    for (const auto [operand, unit] : transposed_) {
      const dim_t pitch = padded_pitch(items_.width() * unit);
      strides_[operand] = {.lane = 1, .step = along_.strides[operand] * pitch / unit};
      scratch_bytes_ += round_steps_ * pitch;
    }
    for (std::size_t i = 0; i < kernel.operands(); ++i) {
      shape.operands.push_back(
          {storage_of(kernel, i), if_common(strides_[i].lane), if_common(strides_[i].step)});
    }
    if (shape.lanes == 1 && along_.extent >= fewest_fed_steps) consider_feeding(shape);
    in_rounds_ = shape.in_rounds = shape.is_fed || round_steps_ < along_.extent;
    sweep_ = &memoised(kernel, build_recur, shape);
  }

  std::string_view run(const jit::Arguments& arguments) const override {
    const RunArguments run{arguments, executor()};
    sweep_->routine->prepare(run.executor, lane_steps_);
    if (feeder_ != nullptr) feeder_->routine->prepare(run.executor, lane_steps_);
    const Cursor origin(kernel_, arguments);
    Watch watch(arguments.watcher);
    if (is_one_call()) {
      bound(run, origin, along_.extent, [&](Invocation& call) { call.run(1, items_.width()); });
      return sweep_->routine->executor_name(run.executor);
    }
    const auto work = [&](Tasks& tasks) {
      const States states(fields_, in_rounds_ ? items_.width() : 0);
      const Scratch copies(scratch_bytes_);
      while (const auto tile = tasks.next()) {
        Cursor at = origin;
        const dim_t lines = items_.seek(*tile, at);
        for (dim_t first = 0; first < along_.extent; first += round_steps_) {
          if (!watch.goes_on()) return;
          take_round(run, at.moved(along_, first), lines, first, states, copies.data());
        }
      }
    };
    share(items_.tiles(), workers_for(work_), std::cref(work));
    return sweep_->routine->executor_name(run.executor);
  }

  std::optional<SingleCall> single_call() const override {
    if (!is_one_call()) return {};
    SingleCall call{sweep_, {}, 1, items_.width(), lane_steps_};
    for (const Strides& strides : strides_) call.ports.push_back({strides});
    call.ports.push_back({.origin = along_.extent});
    return call;
  }

 private:
  /// An operand whose steps are adjacent and whose lines are not. Each round has a copy of it.
  struct Transposed {
    std::size_t operand;
    dim_t unit;
  };

  bool is_one_call() const { return items_.tiles() == 1 && !in_rounds_ && transposed_.empty(); }

  Items choose_tiles(const jit::Axes& axes) {
    const std::size_t axis = best_lane_axis(kernel_, axes);
    const Axis& across = axes[axis];
    for (std::size_t i = 0; i < kernel_.first_output(); ++i) {
      const auto storage = storage_of(kernel_, i);
      if (!storage || along_.strides[i] == 0 || across.strides[i] == 0) continue;
      ++runs_;
      const bool crosses = std::abs(along_.strides[i]) == 1 && std::abs(across.strides[i]) > 1;
      if (crosses && std::min(across.extent, along_.extent) >= knob("K_FEW", fewest_transposed))
        transposed_.push_back({i, size_of(*storage)});
    }
    dim_t width = knob("K_WIDE", widest_tile);
    if (!transposed_.empty())
      width = floor_power_of_two(knob("K_ELEM", transposed_elements) / along_.extent);
    if (is_worth_sharing(work_))
      width = std::min(width, floor_power_of_two(volume(axes) / knob("K_TILES", enough_tiles)));
    return {axes, axis, std::max(width, knob("K_LANES", fewest_lanes(kernel_)))};
  }

  dim_t choose_round() const {
    dim_t steps = steps_per_round(kernel_, items_.width());
    if (!transposed_.empty()) {
      steps =
          std::min(steps, floor_power_of_two(knob("K_ELEM", transposed_elements) / items_.width()));
    } else if (runs_ > 0 && items_.width() > fewest_lanes(kernel_) &&
               items_.width() * along_.extent > cached_bytes / 8 / runs_) {
      steps = std::min(steps, std::max<dim_t>(knob("K_RUNS", followed_runs) / runs_, 2));
    }
    return std::min(steps, along_.extent);
  }

  void consider_feeding(LoopShape& shape) {
    const ChangingFeeds& feeds = memoised(kernel_, changing_feeds, shape.operands);
    if (feeds.work < least_fed_work) return;
    shape.is_fed = true;
    fed_fields_ = &feeds.fields;
    feeder_ = &memoised(kernel_, build_feeds, shape.operands);
    round_steps_ = std::min(round_steps_, most_fed_steps);
  }

  template <class Finish>
  void bound(const RunArguments& run, const Cursor& at, dim_t steps, Finish finish) const {
    Invocation call(*sweep_, run);
    for (std::size_t i = 0; i < strides_.size(); ++i) call.bind(at[i], strides_[i]);
    finish(call.bind(steps));
  }

  void take_round(const RunArguments& run, const Cursor& at, dim_t lines, dim_t first,
                  const States& states, std::byte* copies) const {
    const dim_t steps = std::min(round_steps_, along_.extent - first);
    // Both matrices run forwards in memory, whichever way the steps do.
    const auto each_copy = [&](auto visit) {
      std::byte* next = copies;
      for (const auto [operand, unit] : transposed_) {
        const dim_t back = along_.strides[operand] < 0 ? steps - 1 : 0;
        const Matrix original{std::bit_cast<std::byte*>(at[operand] - back * unit),
                              items_.axis().strides[operand] * unit};
        const Matrix copy{next, std::abs(strides_[operand].step) * unit};
        visit(operand, unit, original, copy, back);
        next += round_steps_ * copy.pitch;
      }
    };
    Cursor given = at;
    each_copy([&](std::size_t operand, dim_t unit, Matrix original, Matrix copy, dim_t back) {
      given.set(operand, place_of(copy.origin + back * copy.pitch), unit);
      if (operand >= kernel_.first_store()) return;
      const dim_t ahead = in_rounds_ ? along_.strides[operand] * steps * unit : 8 * original.pitch;
      transpose(copy, original, lines, steps, unit, ahead);
    });
    std::optional<States> feeds;
    if (feeder_ != nullptr) {
      Invocation call(*feeder_, run);
      for (std::size_t i = 0; i < kernel_.inputs.size(); ++i)
        call.bind(at[i], {.lane = along_.strides[i]});
      feeds.emplace(*fed_fields_, round_steps_).bind(call, 0, {});
      call.run(1, steps);
    }
    bound(run, given, steps, [&](Invocation& call) {
      if (in_rounds_)
        states.bind(call.bind(first > 0 ? 1 : 0).bind(first + steps == along_.extent ? 1 : 0), 0,
                    {});
      if (feeds) feeds->bind(call, 0, {});
      call.run(1, lines);
    });
    each_copy([&](std::size_t operand, dim_t unit, Matrix original, Matrix copy, dim_t) {
      if (operand >= kernel_.first_store()) transpose(original, copy, steps, lines, unit);
    });
  }

  const Kernel& kernel_;
  Axis along_;
  dim_t lane_steps_;
  double work_;
  dim_t runs_ = 0;  // the operands in memory that change with both the line and the step
  SmallVector<Transposed, 6> transposed_;
  Items items_;
  dim_t round_steps_;
  const Fields& fields_;
  SmallVector<Strides, 6> strides_;  // of what the routine is given
  dim_t scratch_bytes_ = 0;
  bool in_rounds_ = false;
  const Sweep* sweep_;
  const Sweep* feeder_ = nullptr;
  const Fields* fed_fields_ = nullptr;
};

}  // namespace

std::unique_ptr<jit::Launch> schedule_recur(const Kernel& kernel, const Geometry& geometry) {
  return std::make_unique<RecurLaunch>(kernel, geometry);
}

}  // namespace ingot::cpu
