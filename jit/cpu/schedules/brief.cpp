// One short reduction, as the steps of a loop over slices make. Its few blocks cannot fill the
// vectors of the routines that merge many at once, so a single call merges and concludes them all.
#include "jit/cpu/schedules/finish.hpp"
#include "jit/cpu/schedules/retry.hpp"
#include "jit/cpu/schedules/schedules.hpp"
#include "jit/cpu/schedules/verdicts.hpp"
#include "jit/ir/arithmetic.hpp"
#include "jit/support/integers.hpp"

namespace ingot::cpu {
namespace {

using ir::Values;
using jit::Axis;
using jit::block_lanes;
using jit::block_length;
using jit::Kernel;

constexpr dim_t most_blocks = 32;
// It does not stop early, which would save more than it does beyond this many.
constexpr dim_t most_decided_blocks = 8;

struct Closer {
  Fields state;
  Fields conclusion;
  Sweep sweep;
};

// The merge of every `apart`-th lane from `first` on, in the fixed order.
Values merged_lanes(SweepBuilder& b, const jit::Pass& pass, dim_t first, dim_t apart) {
  if (apart == block_lanes) return b.read_all(0, pass.start.results.size(), b.index(first));
  Values both = merged_lanes(b, pass, first, 2 * apart);
  for (const ir::Value value : merged_lanes(b, pass, first + apart, 2 * apart))
    both.push_back(value);
  return b.call(pass.merge, both);
}

// A row is a block. Ports: its lanes' states, its context, the reduction's length, and its
// conclusion.
Closer build_closer(const Kernel& kernel, std::size_t number) {
  const jit::Pass& pass = kernel.reducer.passes[number];
  Closer closer{pass.start.result_types(), pass.conclude.result_types()};
  const auto context = std::span(pass.conclude.params)
                           .first(pass.conclude.params.size() - 2)
                           .subspan(closer.state.size());
  SweepBuilder b(kernel.scalars);
  b.add(closer.state, 0, 1);
  Values arguments = merged_lanes(b, pass, 0, 1);
  for (const ir::Value value : b.read_all(b.add(context, 0), context.size()))
    arguments.push_back(value);
  const ir::Value first = b.row() * block_length;
  const ir::Value rest = b.origin(b.add(Port{})) - first;
  arguments.push_back(first);
  arguments.push_back(convert(min(rest, block_length), ir::Type::i32));
  b.write_all(b.add(closer.conclusion, 1), b.call(pass.conclude, arguments));
  closer.sweep = b.build("merge");
  return closer;
}

class BriefLaunch final : public jit::Launch {
 public:
  BriefLaunch(const Kernel& kernel, const jit::Geometry& geometry)
      : kernel_(kernel),
        inner_(geometry.inner),
        item_(geometry.kept[0]),
        length_(along().extent),
        blocks_(ceil_div(length_, block_length)),
        finisher_(kernel, item_, true, length_) {
    for (std::size_t pass = 0; pass < kernel.reducer.passes.size(); ++pass) {
      const FoldShape shape{.pass = pass, .lanes = Lanes::of_block, .stores = pass == 0};
      passes_.push_back({Fold(kernel, {along()}, {along(), block_lanes}, shape),
                         memoised(kernel, build_closer, pass)});
    }
    if (blocks_ > 1) merge_ = GridSweep(memoised(kernel, build_tree));
  }

  std::string_view run(const jit::Arguments& arguments) const override {
    const RunArguments run{arguments, executor()};
    const Cursor origin(kernel_, arguments);
    SmallVector<States, 2> conclusions;
    for (const auto& [fold, closer] : passes_) {
      const States lanes(closer.state, blocks_ * block_lanes);
      const States& out = conclusions.emplace_back(closer.conclusion, blocks_);
      const States* context = conclusions.size() > 1 ? &out - 1 : nullptr;
      fold_blocks(run, fold, origin, lanes, context);
      closer.sweep.routine->prepare(run.executor, blocks_);
      Invocation call(closer.sweep, run);
      lanes.bind(call, 0, {.row = block_lanes});
      if (context != nullptr) context->bind(call, 0, {.row = 1});
      out.bind(call.bind(length_), 0, {.row = 1});
      call.run(blocks_, 1);
    }
    if (kernel_.reducer.retry) repair(run, origin, conclusions.back());
    const Grid summaries{conclusions.back(), 0, 1, 1};
    if (blocks_ > 1) {
      merge_.routine().prepare(run.executor, blocks_);
      merge_tree(run, merge_, summaries, blocks_, 1);
    }
    finisher_.routine().prepare(run.executor, 1);
    finisher_.run(run, summaries, origin, 1);
    return passes_[0].fold.routine().executor_name(run.executor);
  }

 private:
  struct PassRoutines {
    Fold fold;
    const Closer& closer;
  };

  const Axis& along() const { return inner_[0]; }

  void fold_blocks(const RunArguments& run, const Fold& fold, const Cursor& origin,
                   const States& lanes, const States* context) const {
    fold.routine().prepare(run.executor, length_);
    const auto take = [&](dim_t first, dim_t blocks, dim_t width, dim_t steps) {
      const dim_t block = first / block_length;
      fold.run(run, {.origin = origin.moved(along(), first),
                     .row = {along(), block_length},
                     .rows = blocks,
                     .lanes = width,
                     .steps = steps,
                     .resumes = width < block_lanes,
                     .states = lanes,
                     .first_state = block * block_lanes,
                     .state_row_stride = block_lanes,
                     .context = context,
                     .position = first % block_length,
                     .first_context = block});
    };
    const dim_t rest = length_ % block_length;
    const dim_t tail = length_ % block_lanes;
    if (length_ > rest) take(0, length_ / block_length, block_lanes, block_length / block_lanes);
    // Even with no step to take, this starts every lane, since all of them are merged.
    if (rest > 0) take(length_ - rest, 1, block_lanes, rest / block_lanes);
    if (tail > 0) take(length_ - tail, 1, tail, 1);
  }

  void repair(const RunArguments& run, const Cursor& origin, const States& summaries) const {
    const Retrier retrier(kernel_, inner_, item_, BlockGrouping::consecutive, 1);
    for (dim_t block = 0; block < blocks_; ++block) {
      const dim_t first = block * block_length;
      retrier.repair(run, origin, first, std::min(block_length, length_ - first), 1, summaries,
                     block);
    }
  }

  const Kernel& kernel_;
  jit::Axes inner_;
  Axis item_;
  dim_t length_;
  dim_t blocks_;
  SmallVector<PassRoutines, 2> passes_;
  GridSweep merge_;
  Finisher finisher_;
};

}  // namespace

std::unique_ptr<jit::Launch> schedule_brief(const Kernel& kernel, const jit::Geometry& geometry) {
  const dim_t most = can_stop_early(kernel) ? most_decided_blocks : most_blocks;
  const bool suits = volume(geometry.kept) == 1 && volume(geometry.inner) <= most * block_length &&
                     !needs_staging(kernel, geometry.inner, BlockGrouping::consecutive);
  return suits ? std::make_unique<BriefLaunch>(kernel, geometry) : nullptr;
}

}  // namespace ingot::cpu
