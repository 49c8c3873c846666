// A pass as it is run in windows: what each operand is, what a box of it takes, and where to cut.
#pragma once

#include <list>

#include "runtime/plan/schedule.hpp"
#include "runtime/stream/footprint.hpp"
#include "runtime/stream/place.hpp"

namespace ingot::stream {

/// What a buffer is to a pass.
struct Buffer {
  /// Null for one that is computed on demand.
  MemoryPtr memory;
  /// Whether it is a source, a sink or computed on demand.
  bool streamed = false;
  /// The primitives behind each element that is computed on demand.
  double work = 0;
  /// As in plan::Demand.
  dim_t scan_pitch = 0;
};

/// All of a pass's positions, as a box of its job.
Box whole_box(const plan::Pass& pass);

/// The operands that walk one buffer.
struct Access {
  std::size_t number;
  Buffer buffer;
  dim_t element_bytes;
  std::vector<std::size_t> operands;
};

/// A gather from a streamed buffer. Its positions are computed first, and the elements found there
/// are one more input.
struct Fetch {
  Access access;
  KernelPtr locate;
};

/// The least memory in which a pass can run, whatever its size.
dim_t least_bytes(const plan::Pass& pass, const std::vector<bool>& streamed);

/// A job's boxes have the pass's kept axes and then, for a reduction or scan, one axis of inner
/// positions. *Pieces* have the pass's own axes.
class Job {
 public:
  /// Its windows and summaries will take at most `share` bytes.
  Job(const plan::Pass& pass, const std::function<Buffer(std::size_t)>& buffer_of, dim_t share);

  jit::Pattern pattern() const { return kernel->pattern; }
  bool has_inner() const { return !pass.geometry.inner.empty(); }
  Box whole() const { return whole_box(pass); }
  /// Where it writes, if its outputs have memory.
  Places results() const;
  std::vector<Box> pieces(const Box& box) const;
  std::vector<Load> loads(const Access& access, const Box& piece) const;
  /// How many unneeded elements are better read than skipped.
  dim_t gap(const Access& access) const;

  double work(const Box& box) const;
  /// The axis to halve the box along, unless it should run as it is.
  std::optional<std::size_t> split_axis(const Box& box, double work_limit) const;
  /// Whether the summaries of a tree over the box's inner axis fit.
  bool holds_tree(const Box& box) const;
  /// The best of the first `axes` axes to halve.
  std::optional<std::size_t> cheapest_axis(const Box& box, std::size_t axes) const;

  const plan::Pass& pass;
  /// The pass's kernel, with an input for each fetch.
  KernelPtr kernel;
  const std::size_t kept;
  const dim_t share;
  std::vector<Affine> walks;
  std::vector<Access> reads;
  std::vector<Access> writes;
  std::vector<Fetch> fetches;
  std::vector<ir::Storage> summary;
  std::vector<std::uint64_t> scalars;
  std::vector<const jit::Memory*> tables;
  /// Whether windows must come in row-major order.
  bool in_order = false;
  /// Whether its windows count as the evaluation's progress.
  bool reports = false;
  /// Of a scan: the totals of subtrees that a later window may need, the last used first.
  std::list<std::pair<Box, Places>> totals;

 private:
  struct Estimate {
    double bytes = 0;
    double cost = 0;
    double work = 0;
  };

  Estimate estimate(const Box& box) const;
  void add_accesses(const Box& piece, Estimate& sum) const;
  double cost_of_split(const Box& box, std::size_t axis) const;
  bool is_narrow_strip(Box box) const;

  dim_t gap_bytes_ = 0;
  // The axis of a map that runs down the columns of a scan on demand. The map then goes in strips,
  // since the scan remembers only so many carries, and only those at the end of a segment.
  std::optional<std::size_t> down_;
};

}  // namespace ingot::stream
