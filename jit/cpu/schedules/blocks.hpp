// Summarises blocks of a reduction, many at a time, so that every merge is vector code too.
#pragma once

#include "jit/cpu/schedules/fold.hpp"
#include "jit/cpu/stager.hpp"

namespace ingot::cpu {

/// Which blocks are summarised together, and how vectors lie across them.
enum class BlockGrouping : std::uint8_t {
  /// Consecutive blocks of one result; a vector is the lanes of one block.
  consecutive,
  /// The same block of neighbouring results; a vector is the lanes of one block.
  rows,
  /// The same block of neighbouring results; a vector is one lane of many blocks.
  columns,
};

/// Whether the feeds are computed into scratch before they are folded.
bool needs_staging(const jit::Kernel& kernel, const jit::Axes& inner, BlockGrouping grouping);

/// Whether a long reduction should read several streams of its input at once. A core reads
/// several places at once faster than one, and no prefetch instruction makes up for that.
bool wants_streams(const jit::Kernel& kernel, const jit::Axes& inner);

/// Blocks that are summarised together: enough to hide the merges, few enough for the L2 cache.
inline constexpr dim_t batch_blocks = 32;
/// The largest batch of consecutive blocks. It is larger where they need not stay in that cache.
dim_t most_useful_blocks(const jit::Kernel& kernel, const jit::Axes& inner);

/// What turns the lanes that a pass has folded into its conclusion.
struct LaneMerger {
  Fields state;
  Fields conclusion;
  Sweep merge;
  Sweep conclude;
};

class BlockSummariser {
 public:
  /// Up to `most` blocks at a time. `items` leads from one result to the next. `kernel` must
  /// outlive it.
  BlockSummariser(const jit::Kernel& kernel, const jit::Axes& inner, const jit::Axis& items,
                  BlockGrouping grouping, dim_t most);

  /// One thread's memory.
  struct Workspace {
    explicit Workspace(const BlockSummariser& owner);

    struct PerPass {
      States lanes;
      States folded;  // as the fold writes them, where that differs
      States context;
    };

    SmallVector<PerPass, 2> passes;
    Scratch staged;
  };

  void prepare(Executor executor, dim_t elements, dim_t blocks) const;
  const Routine& main_routine() const {
    if (stager_) return stager_->routine();
    return streamed_ ? streamed_->routine() : passes_[0].fold.routine();
  }
  const Fields& summary_fields() const { return passes_.back().merger.conclusion; }

  /// Summarises `count` blocks of `length` elements into `out` from `index` on. The first belongs
  /// to the result at `origin`, and starts at its position `first`.
  void summarise(const RunArguments& run, Workspace& workspace, const Cursor& origin, dim_t first,
                 dim_t length, dim_t count, const States& out, dim_t index) const;

 private:
  struct PassRoutines {
    Fold fold;
    const LaneMerger& merger;
  };

  struct Batch {
    const Cursor& origin;
    dim_t length;
    dim_t count;
    const States* context;
  };

  ReadAhead read_ahead(const jit::Kernel& source) const;
  bool adjoins(const Batch& batch) const { return adjoins_ && batch.count == most_; }
  void add_passes(const jit::Kernel& source);
  void fold_rows(const RunArguments& run, const Fold& fold, const Batch& batch,
                 const States& states) const;
  void fold_columns(const RunArguments& run, const Fold& fold, const Batch& batch,
                    const States& states) const;
  static void merge_lanes(const RunArguments& run, const Sweep& merge, const Batch& batch,
                          const States& states);

  BlockGrouping grouping_;
  dim_t most_;
  bool is_large_;
  std::optional<Stager> stager_;
  // Of what the folds read, which is the staged feeds if there is a stager.
  jit::Axis along_;
  jit::Axis across_;
  // A fold of columns takes this many lanes and steps at a time, and perhaps the lanes as one row.
  dim_t lanes_per_call_ = 1;
  dim_t steps_per_call_;
  bool adjoins_ = false;
  SmallVector<PassRoutines, 2> passes_;
  std::optional<Fold> streamed_;  // for full batches, if the kernel wants streams
};

}  // namespace ingot::cpu
