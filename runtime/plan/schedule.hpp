// A finished plan: the kernels to run in order, and what happens to each buffer.
//
// Buffers are numbered as the snapshot's entries are; one more, `spare`, serves within a step.
#pragma once

#include <string>

#include "jit/kernel/backend.hpp"
#include "runtime/plan/fusion.hpp"

namespace ingot::plan {

/// A kernel operand: a place in a buffer, or an index.
struct Source {
  std::optional<std::size_t> buffer;
  dim_t offset = 0;
};

/// A kernel scalar: an entry's word, or a number that the plan fixes.
struct Word {
  std::optional<std::size_t> entry;
  std::uint64_t value = 0;
};

/// One launch.
struct Pass {
  std::shared_ptr<const jit::Kernel> kernel;
  jit::Geometry geometry;
  std::vector<Source> operands;
  std::vector<std::size_t> tables;
  std::vector<Word> scalars;
  /// Set just before the plan first runs. In a band, these are for a whole tile and for the last.
  std::shared_ptr<const jit::Launch> launch;
  std::shared_ptr<const jit::Launch> last_launch;
};

struct Output {
  std::size_t buffer;
  dim_t bytes;
  std::string reason;
  /// The buffer that it overwrites instead of taking new memory.
  std::optional<std::size_t> reuses;
  /// Whether it becomes its node's value, rather than serving this evaluation only.
  bool kept = true;
  /// Whether it exists only a tile at a time; `bytes` is then a tile's.
  bool tiled = false;
};

/// A buffer that a step reads at these offsets from each position that it writes, as a stencil
/// does.
struct Halo {
  std::size_t buffer;
  Range offsets;
};

/// Of a step that never runs whole: its readers have it compute the windows that they need.
struct Demand {
  /// The shape of its outputs.
  Extents extents;
  /// The primitives behind each of their elements.
  double work = 0;
  /// For a scan: how far apart neighbours along its axis lie in the outputs.
  dim_t scan_pitch = 0;
  /// For an assignment: its base, if that is one too and nothing else reads it.
  std::optional<std::size_t> continues;
  /// One window of each of these serves all that a range of the outputs reads of it.
  std::vector<Halo> halos;
  /// Whether it is a stage after all, at which each rank computes and keeps one window.
  bool spread = false;
};

/// A group's kernel, with the copies that an assignment may need around it.
struct Step {
  Kind kind;
  std::shared_ptr<const std::string> name;
  dim_t elements;
  std::vector<Pass> passes;
  std::vector<Output> outputs;
  std::optional<Demand> demand;
  /// Whether it touches a streamed buffer, and so runs in windows.
  bool streams = false;
  /// Whether it overwrites what it reads, and so must run to its end.
  bool atomic = false;
};

/// One step, or a *band*: steps that all run on a few rows before any goes on to the next rows.
/// In a band, the first kept axis of every pass is the rows.
struct Stage {
  std::vector<Step> steps;
  dim_t rows = 0;
  dim_t tile_rows = 0;
  /// The entries that become stored, and those that are no longer needed afterwards.
  std::vector<std::size_t> commits;
  std::vector<std::size_t> drops;
  /// The memory that the evaluation has added while it runs, and that of one thread's tiles.
  dim_t live_bytes = 0;
  dim_t tile_bytes = 0;

  bool is_band() const { return steps.size() > 1; }
};

struct Schedule {
  std::vector<Stage> stages;
  std::size_t spare = 0;
  /// Named entries that are computed without being kept.
  std::vector<std::size_t> reached;
  /// In the order in which they read each other.
  std::vector<Step> on_demand;
  /// Per buffer, whether it is a source, a sink or computed on demand.
  std::vector<bool> streamed;
  bool has_sources = false;
  /// Windows divide their memory into this many equal shares, each of at least so many bytes.
  dim_t shares = 1;
  dim_t least_share = 0;
  /// The most that one of its prepared launches takes besides its operands.
  dim_t scratch_bytes = 0;
};

/// The most memory that results and temporaries add at once, without windows.
dim_t peak_bytes(const Schedule& schedule);

inline std::uint64_t value_of(const Word& word, const graph::Snapshot& snapshot) {
  return word.entry ? snapshot.word(*word.entry) : word.value;
}

Schedule make_schedule(const std::vector<Entry>& entries, const Conditions& conditions);

/// The buffers that a pass reads.
std::vector<std::size_t> buffers_read(const Pass& pass);
/// Those of a step's first pass, and the array that it assigns to, which it may not read.
std::vector<std::size_t> buffers_needed(const Step& step, const std::vector<Entry>& entries);

/// The walk of one operand through a pass's index space, kept axes first.
Affine walk_of(const Pass& pass, std::size_t operand);
Extents extents_of(const Pass& pass);
dim_t elements_of(const Pass& pass);

/// The coordinates that a pass writes in an array of these extents, if each follows one axis.
std::optional<std::vector<Affine>> written_coordinates(const Pass& pass, const Extents& extents);

}  // namespace ingot::plan
