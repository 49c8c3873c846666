// What the forms of a reduction share. A *task* summarises one block of one row.
#pragma once

#include "jit/opencl/patterns/occupancy.hpp"
#include "jit/opencl/patterns/reduce/passes.hpp"
#include "jit/opencl/patterns/tree.hpp"

namespace ingot::opencl::reductions {

class Blocks : public Schedule {
 public:
  Blocks(const Problem& problem, dim_t group_size, dim_t items_per_task);

  void write(SourceWriter& source) const final;
  void enqueue(Enqueuer& enqueuer) const final;
  dim_t scratch_words() const final { return tree_.scratch_words(); }

  /// Runs `inside` if the task exists, with its row's coordinates and its block's `first` position
  /// and `length`.
  void write_task(SourceWriter& source, std::string_view task, const Writer& inside) const;
  /// There, folds the element at a position of the block into a state.
  void write_update(SourceWriter& source, const jit::Pass& pass, const Names& state,
                    const Names& context, const std::string& position) const;
  /// There, gives the block's summary to the tree, or writes the results if the row has no other.
  void write_summary(SourceWriter& source, const Names& summary) const;

  /// Only one pass writes the stores.
  bool writes_stores(const jit::Pass& pass) const {
    return &pass == &problem_.kernel.reducer.passes.back();
  }
  const Problem& problem() const { return problem_; }

 private:
  /// The inside of the entry point that runs the tasks.
  virtual void write_tasks(SourceWriter& source) const = 0;
  void write_result(SourceWriter& source, const Names& summary) const;

  Problem problem_;
  dim_t elements_;
  dim_t items_per_task_;
  Tree tree_;
  EntryPoint entry_;
};

/// A few work-items for each task, each with some of its lanes. Null if local memory is too small.
std::unique_ptr<Schedule> shared_blocks(const Problem& problem);
/// A work-item for each task. With `vectors`, its loops are those that a CPU's compiler vectorises.
std::unique_ptr<Schedule> lone_blocks(const Problem& problem, bool vectors);
/// A work-item for each short row, with the row's shape and every step written out.
std::unique_ptr<Schedule> unrolled_blocks(const Problem& problem);

}  // namespace ingot::opencl::reductions
