// Consecutive passes over a *block*: a few columns of a matrix, which stay in cache and take a lane
// each. The passes work in place, which leaves the rows in the order of their reversed digits.
#pragma once

#include "jit/cpu/schedules/transform/passes.hpp"

namespace ingot::cpu::transforms {

/// Memory that is needed soon. Passes prefetch it bit by bit, so that it arrives while they work.
struct Ahead {
  Place next = 0;
  Place end = 0;
};

/// What the passes of one thread share.
struct Worker {
  Executor executor;
  std::uint64_t scale;
  /// Of `Dft::worker_bytes`.
  Place scratch;
  std::array<Ahead, 2> ahead{};
};

class Columns {
 public:
  struct Options {
    ir::Type type;
    /// Of the plan's passes. If some come before, the lanes are their k, and the source is a block.
    std::size_t first;
    std::size_t stop;
    /// The most lanes, a multiple of `lanes_of`.
    dim_t width;
    Form source = Form::planes;
    /// None if the results stay in the block.
    std::optional<Target> target;
    /// With `like_source`, each pass whose source or target is not the block fetches ahead in that.
    Fetch fetch = Fetch::none;
  };

  struct PassTables {
    std::vector<Butterfly> list;
    Table by_lane;
    Table shared;
    Table factors;
  };
  using Tables = std::vector<PassTables>;

  /// One run. `step` leads from row to row, and the lanes of each are adjacent.
  struct Job {
    Lines from;
    Lines block;
    Lines to;
    dim_t lines;
    dim_t lanes;
    /// Which block of columns it is, if the lanes are k.
    dim_t number = 0;
  };

  Columns(const jit::Kernel& kernel, const fourier::Dft& dft, const Options& options);

  dim_t rows() const { return rows_; }
  dim_t width() const { return options_.width; }
  /// The reals in one plane of a block, which has a few rows to spare.
  dim_t plane() const;
  /// Where a block has that row before the passes, and that result after them.
  dim_t place_of_row(dim_t row) const;
  dim_t place_of_result(dim_t k) const;

  /// The start of a worker's scratch, which a prime needs.
  dim_t scratch_bytes() const;
  dim_t table_bytes() const;
  Tables make_tables(const fourier::Roots& roots) const;
  void list_routines(std::vector<const Routine*>& routines) const;

  void run(const Tables& tables, const Job& job, Worker& worker) const;

 private:
  struct Step {
    /// In the whole transform, and within a column.
    fourier::Pass whole;
    fourier::Pass own;
    Twiddles twiddles;
    Fetch fetch;
    const Routine* routine;
    /// Only for a prime. The second is for blocks of few columns.
    const Routine* sums = nullptr;
    const Routine* narrow_sums = nullptr;
  };

  bool reads_block(const Step& step) const { return options_.first > 0 || step.own.done > 1; }
  bool writes_block(const Step& step) const { return !options_.target || step.own.rest > 1; }
  dim_t reversed(dim_t k) const;
  dim_t by_lane_reals(const Step& step) const;
  dim_t shared_reals(const Step& step) const;
  dim_t factor_reals(const Step& step) const;
  PassTables make_tables(const Step& step, const fourier::Roots& roots) const;
  std::array<Place, 2> ahead_of(const Step& step, const Job& job, const PassWords& words,
                                Worker& worker) const;
  void run_prime(const Step& step, const PassTables& tables, const PassWords& words,
                 const PassBuffers& buffers, const Job& job, const Worker& worker) const;

  Options options_;
  /// The length of the transforms that are done before.
  dim_t base_ = 1;
  dim_t rows_ = 1;
  /// The first pass's legs have so many rows, and lie so many reals apart.
  dim_t leg_rows_ = 1;
  dim_t leg_pitch_;
  std::vector<Step> steps_;
};

}  // namespace ingot::cpu::transforms
