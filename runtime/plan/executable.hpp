// A plan for one function with its extents and offsets: the kernels to run in order, and what
// happens to each buffer. It refers to no node and holds no data.
//
// Buffers are numbered as the function's values are; one more, `temporary`, serves within a step.
#pragma once

#include <string>

#include "jit/kernel/backend.hpp"
#include "runtime/graph/arguments.hpp"
#include "runtime/plan/fusion.hpp"

namespace ingot::plan {

/// A kernel operand: a place in a buffer or, without one, an index.
struct BufferRef {
  std::optional<std::size_t> buffer;
  dim_t offset = 0;
};

/// A kernel scalar: a value's word, or a number that the plan fixes.
struct ScalarRef {
  std::optional<std::size_t> value;
  std::uint64_t literal = 0;

  std::uint64_t in(std::span<const std::uint64_t> words) const {
    return value ? words[*value] : literal;
  }

  bool operator==(const ScalarRef&) const = default;
};

/// One launch, or one for each tile.
struct Dispatch {
  const Primitive* primitive;
  std::shared_ptr<const jit::Kernel> kernel;
  jit::Geometry geometry;
  std::vector<BufferRef> operands;
  std::vector<std::size_t> tables;
  std::vector<ScalarRef> scalars;
  /// Set before the plan first runs. With row tiles, these are for a whole tile and for the last.
  std::shared_ptr<const jit::Launch> launch;
  std::shared_ptr<const jit::Launch> last_launch;
};

/// How much of an output exists at once, and for how long.
enum class Residence : std::uint8_t {
  /// All of it, and it is committed as its value's buffer.
  committed,
  /// A buffer that serves this run only.
  temporary,
  /// One tile of rows for each thread.
  row_tile,
  /// A window of a chain for each thread.
  window,
  /// None: the kernel that computes it also runs its one reader, as an epilogue.
  consumed,
  /// The tile that a reader last asked for.
  on_demand,
  /// A run of elements on each rank.
  distributed,
};

/// Which memory an output is written to.
enum class Allocation : std::uint8_t {
  fresh,
  /// Fresh, although it has a base: the step reads that at other positions, or others need it.
  base_overlaps,
  base_needed,
  /// That of `reuses`: an operand, or the base that the previous such assignment left behind.
  in_place,
  alternating,
};

struct Output {
  std::size_t buffer;
  /// Those that exist at once, apart from tiles on demand.
  dim_t bytes;
  /// Why it is not fused into its readers.
  std::string_view reason;
  Residence residence = Residence::committed;
  Allocation allocation = Allocation::fresh;
  std::optional<std::size_t> reuses;
};

/// Of a step that never runs whole, but for the boxes of its outputs that a reader or a rank needs.
struct OnDemand {
  /// The shape of its outputs.
  Extents extents;
  /// The instructions behind each of their elements.
  double work = 0;
  /// For a prefix result: how far apart neighbours along its axis lie.
  dim_t prefix_pitch = 0;
  /// For an assignment: its base, if that is one too and nothing else reads it.
  std::optional<std::size_t> continues;
  /// Whether its tiles usually come out of the shared bytes, so that its budgets may be slight.
  bool is_supplied = false;
  /// If it runs so because little of it is read: the share of its positions that this takes, and
  /// the share of its cost, which is more.
  std::optional<double> share_run;
  double share_spent = 1;
};

/// For each value that a kernel computes: how many of its elements each position does.
using Computed = std::vector<std::pair<std::size_t, dim_t>>;

struct Chain;

/// A group's kernel, with the copies that an assignment may need around it.
struct Step {
  const Primitive* primitive;
  std::shared_ptr<const std::string> name;
  dim_t elements;
  std::vector<Dispatch> dispatches;
  std::vector<Output> outputs;
  std::optional<OnDemand> on_demand;
  /// Whether it touches a streamed buffer, and so runs in tiles.
  bool streams = false;
  /// Whether something that it has computed on demand is read in several ways.
  bool shares_tiles = false;
  /// Whether it overwrites what it reads, and so must run to its end.
  bool uninterruptible = false;
  /// Whether it reads the parts of an assembly, with a dispatch for each box of its domain, the
  /// largest first. It is then not in row tiles.
  bool in_boxes = false;
  /// Whether its walks were changed to read a chain's probes, so that it must not be lowered again.
  bool reads_probes = false;
  /// Of the largest box, if there are several.
  std::shared_ptr<const Computed> computed;
  /// If it runs other steps as a chain. Its one dispatch then only lists the inputs, as tables.
  std::shared_ptr<const Chain> chain;

  bool is_distributed() const { return outputs[0].residence == Residence::distributed; }
};

/// Steps whose results are committed together. If there are several, all run on a tile of
/// `tile_rows` rows before any goes on to the next, and the rows are each dispatch's first axis.
struct Stage {
  std::vector<Step> steps;
  dim_t rows = 0;
  dim_t tile_rows = 0;
  /// On a device, the one kernel that runs all the steps. Its row tiles then take no memory.
  std::optional<Dispatch> joined;
  /// The values that become stored, those that nothing pending reaches afterwards, and the buffers
  /// that no later stage uses.
  std::vector<std::size_t> commits;
  std::vector<std::size_t> releases;
  std::vector<std::size_t> drops;
  /// The memory that the run has added by now, and that of one thread's row tiles.
  dim_t live_bytes = 0;
  dim_t tile_bytes = 0;

  bool has_row_tiles() const { return steps.size() > 1; }
};

struct Form;

inline constexpr dim_t least_slight_budget = 512;

struct Executable {
  std::vector<Stage> stages;
  std::size_t temporary = 0;
  std::vector<graph::Recomputed> recomputed;
  /// The steps that only their readers run, each after those that it reads.
  std::vector<Step> on_demand;
  /// Per buffer, whether it is not all on the device: it is external, or computed on demand.
  std::vector<bool> streamed;
  bool reads_external = false;
  /// Tiles divide their memory into this many equal budgets, each of at least so many bytes.
  dim_t budgets = 1;
  dim_t least_budget = 0;
  /// Up to this, a larger budget saves passes over a product's operands.
  dim_t wanted_budget = 0;
  /// So many more for the steps that are supplied, each of at least `least_slight_budget`.
  dim_t slight_budgets = 0;
  /// If a step shares tiles, the least bytes for those.
  std::optional<dim_t> least_shared_bytes;
  /// The most that one of its prepared launches takes besides its operands.
  dim_t scratch_bytes = 0;
  /// What it was bound from, unless ranks share it.
  std::shared_ptr<const Form> form;
};

/// The most memory that results and temporaries add at once, apart from the budgets.
dim_t peak_bytes(const Executable& executable);

/// The buffers that a dispatch reads.
std::vector<std::size_t> buffers_read(const Dispatch& dispatch);
/// Those of a step's dispatches.
std::vector<std::size_t> buffers_read(const Step& step);
/// Those, and the array that it assigns to, which it may not read.
std::vector<std::size_t> buffers_needed(const Step& step, const Function& function);

/// By value: whether the program can still ask for something that is not stored and needs it.
std::vector<bool> needed_later(std::span<const Step> steps, const Function& function);

bool has_chains(const Executable& executable);

dim_t elements_of(const Dispatch& dispatch);
dim_t elements_of(const Stage& stage);

}  // namespace ingot::plan
