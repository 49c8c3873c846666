// One kind of kernel. The planner, the tiled stage and the ranks know kernels only through this.
//
// A kernel runs over the shape of its value's last operand, its *domain*. The axes in
// `Recipe::axes` are *inner*, and the others *kept*.
#pragma once

#include "runtime/graph/body.hpp"
#include "runtime/primitives/formula.hpp"
#include "runtime/primitives/tiled_kernel.hpp"

namespace ingot::primitives {

/// Which positions of the domain an element of the result needs.
enum class Dependence : std::uint8_t {
  /// Its own.
  pointwise,
  /// All along the inner axes.
  whole_inner,
  /// Those along the one inner axis, up to its own.
  prefix,
  /// Any: the data decides where each position writes.
  data,
};

/// What the result may be written over.
enum class Aliasing : std::uint8_t {
  none,
  /// An input, where each element is read only at the position that writes it.
  inputs,
  /// The first operand, its *base*, of which it replaces the region in `Value::view`.
  region,
  /// The base, of which it replaces elements that the data chooses.
  indexed,
};

/// How the results for parts of the domain become the whole result, when ranks share the work.
enum class Merge : std::uint8_t {
  /// They cannot, so each rank does it all.
  none,
  /// Each kept position gives one element, in order.
  concatenate,
  /// The same, and runs of inner blocks give summaries that merge as tree.hpp says.
  tree,
  /// Each kept position gives its best few, and those of runs of the inner axis merge as sort.hpp
  /// says.
  best,
  /// They are i64 and add up.
  add,
  /// They are i64, and the greatest as unsigned is kept.
  greatest,
};

struct Traits {
  /// For `explain`: what the kernel is called, and why its result has a buffer.
  std::string_view name;
  std::string_view reason;
  /// Which of a device's schedules runs it.
  jit::Pattern pattern;
  Dependence dependence;
  Aliasing aliasing = Aliasing::none;
  Merge merge = Merge::none;
  /// Whether the result has one element for each kept position, and not for each position.
  bool removes_inner = false;
  /// Whether the kernel can also store fused values at each position.
  bool hosts_stores = false;
  /// Whether independent values with the same domain can be results of one kernel.
  bool shares_pass = false;
  /// Whether the data decides how much each position writes, but not the order. Any run of such a
  /// result can be computed on demand.
  bool packs = false;
  /// Whether the kernel computes an operand's element about once, however often it is broadcast.
  /// It cuts its domain to suit the caches by itself, and can take an epilogue.
  bool reuses_operands = false;
  /// Whether the data decides how long a position takes, so that tiles cannot be planned by time.
  bool is_unbounded = false;
  /// Whether the result's lines have a length of their own, its `output_length`.
  bool resizes_inner = false;
  /// What to do instead if it does not fit in memory.
  std::string_view remedy{};
};

/// What a primitive needs to write its part of a formula. Values are numbered as in the function.
class Lowering {
 public:
  /// The term for a value's element at the kernel's own position.
  virtual std::size_t trace(std::size_t value) = 0;
  /// A term for positions below `size`, the `output_length` of the value, kept in range.
  virtual std::size_t clamped(std::size_t term, dim_t size) = 0;
  /// A new table of the kernel, which is the value's buffer.
  virtual int table_of(std::size_t value) = 0;
  /// A new scalar of the kernel, which holds the value's word.
  virtual int word_of(std::size_t value) = 0;

  Formula formula;

 protected:
  ~Lowering() = default;
};

/// Its address is its identity, so each is a constant with static storage.
class Primitive : public Traits {
 public:
  bool has_inner() const {
    return dependence == Dependence::whole_inner || dependence == Dependence::prefix;
  }
  /// Whether any part of a line of the result costs as much as the whole line.
  bool writes_lines() const { return dependence == Dependence::whole_inner && !removes_inner; }
  /// Whether it launches other kernels, on whole buffers. Each rank runs all of it.
  bool runs_on_host() const { return pattern == jit::Pattern::host; }
  bool has_base() const { return aliasing == Aliasing::region || aliasing == Aliasing::indexed; }

  /// The name of one value's computation, given its `Recipe::operation`.
  virtual std::string_view name_of(const void* operation) const;

  /// Adds a value to the formula: by default, as an application to all its operands. It may read
  /// extents only to pass them to `clamped`, since the formula serves other extents too.
  virtual void lower(Lowering& lowering, const graph::Function& function, std::size_t id) const;
  /// Where each position of the domain writes in the result: by default, as the traits say.
  virtual graph::Strided layout(const graph::Value& value, const Shape& domain) const;
  /// The kernel's `Geometry::output_end` when it writes the whole result.
  virtual dim_t output_length(const graph::Value& value) const;
  /// Declares the kernel's outputs, and gives the results of its body that follow the stores.
  virtual ir::Values emit(Expansion& expansion, std::span<const Application> applications) const;

  /// The positions that must be read to write those of a box, whose last axis is the inner one.
  Box needed(const jit::Geometry& geometry, const Box& box) const;
  /// By default, tiles have whole inner axes and need no merging.
  virtual Splitting splitting(const jit::Kernel& kernel, const jit::Geometry& geometry) const;
  /// Writes a box in as many tiles as it takes. `writes` are the kernel's stores, then its outputs.
  virtual void run(TiledKernel& kernel, const Box& box, const BufferViews& writes) const;
  /// For one that packs: writes these elements of its result.
  virtual void run_part(TiledKernel& kernel, Range wanted, const BufferView& write) const;

 protected:
  constexpr explicit Primitive(const Traits& traits) : Traits(traits) {}
  ~Primitive() = default;
};

}  // namespace ingot::primitives
