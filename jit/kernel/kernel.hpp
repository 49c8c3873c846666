// A fused kernel, as the planner hands it to a device: what to compute at each position of an index
// space and what becomes of it. How the space is walked is the device's business.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jit/ir/program.hpp"
#include "jit/kernel/loop.hpp"
#include "jit/kernel/memo.hpp"
#include "jit/kernel/reducer.hpp"
#include "jit/support/small_vector.hpp"

namespace ingot::jit {

class Backend;
class Launch;
struct RowSteps;

/// What happens to the body's *feeds*: the results that follow its stores.
enum class Pattern : std::uint8_t {
  /// There are none.
  map,
  /// The reducer folds them over the inner axes, into one element of each output per kept position.
  reduce,
  /// The reducer accumulates them along the one inner axis; the output takes every running result.
  scan,
  /// (i64 index, value): output[index] = value. Of equal indices the last in row-major order wins.
  scatter,
  /// Pairs (i64 slot, amount), one for each output and any others for the last. An output starts
  /// as zeros, and takes the sum of each slot's amounts: in an i64 for i64 amounts, and in a long
  /// accumulator (long_accumulator.hpp) for real ones, whose digits may differ between devices.
  /// The CPU can also give one f64 output of those sums rounded: to odd, for f32 amounts. Its work
  /// then takes no more bytes than the last scalar says, or it throws ResourceError.
  bins,
  /// (i32 keep, value): the values whose `keep` is 1 are packed into the output in row-major order.
  /// The data may have changed since they were counted, so drop any surplus and pad with zeros.
  compact,
  /// Two factors, whose products the reducer adds up over the inner axes. Unlike `reduce`, it gains
  /// from computing a factor once for all the positions that share it. See contraction.hpp.
  contract,
  /// The loop walks the one inner axis in order. Its steps write the stores, so all of the body's
  /// results are feeds. The outputs have one element per kept position, and stride 0 along that
  /// axis.
  recur,
  /// The loop runs at each position until its condition fails, and then writes the stores, so all
  /// the body's results are feeds. It may take any time, and asks `Arguments::watcher` meanwhile.
  iterate,
  /// (key, fields...): each line along the one inner axis is ordered by its keys, signed i32 or
  /// i64, and equal keys keep their order. The one output takes the fields of the positions that
  /// come `output_begin`th to before `output_end`th. Those of one position are adjacent, and the
  /// inner stride leads to the next. The output overlaps no input.
  sort,
  /// (real part, imaginary part), or one real: each line along the one inner axis is transformed as
  /// fourier/plan.hpp says. The outputs take whole lines of `output_end` elements, whatever that
  /// axis's extent, and overlap no input.
  transform,
  /// It has no body: maps and reductions run on each row in turn. See row_steps.hpp. Only for a
  /// backend that `joins_rows`.
  rows,
  /// No device has a schedule for it: `Kernel::on_host` runs it, on whole buffers.
  host,
};

/// What a device may assume about the fields of a `sort`, so that it need not carry them.
struct Ordering {
  enum class Fields : std::uint8_t {
    any,
    /// The one field is the position in the line.
    position,
    /// The one field is an element of `dtype` as it is stored, and the key is its `sort_key`.
    element,
  };

  Fields fields = Fields::any;
  /// How the keys were made: see sort_keys.hpp.
  DType dtype{};
  bool descending = false;
};

/// What a `transform` computes.
struct Transform {
  /// `from_real` is forward, and gives n / 2 + 1 elements. `to_real` is inverse, and takes as many.
  enum class Kind : std::uint8_t { forward, inverse, from_real, to_real };
  /// The results are multiplied by 1, 1 / n or 1 / sqrt(n).
  enum class Scale : std::uint8_t { none, by_length, by_root };

  Kind kind = Kind::forward;
  Scale scale = Scale::none;
  /// Makes the outputs of each scaled result: its two parts, or the one real of `to_real`. If it
  /// holds an epilogue, it also takes the last few inputs, at the result's position. The body
  /// ignores those.
  ir::Program finish;
};

struct Kernel {
  Pattern pattern = Pattern::map;
  /// Takes one parameter per input. Reads scalars with `argument` and tables with `gather`.
  ir::Program body;
  /// An input is an element in memory or, without a storage, the i64 index it would be read at.
  std::vector<std::optional<ir::Storage>> inputs;
  /// Written at each position: the first results of the body of a `map` or `reduce`, or a loop's.
  std::vector<ir::Storage> stores;
  /// Where the pattern puts what it makes of the feeds.
  std::vector<ir::Storage> outputs;
  int scalars = 0;
  int tables = 0;
  /// For `bins` of integer amounts: a slot takes the greatest, as unsigned, and not their sum.
  bool keeps_greatest = false;
  Reducer reducer;
  Loop loop;
  Ordering ordering;
  Transform transform;
  std::function<std::unique_ptr<Launch>(Backend&)> on_host;
  std::shared_ptr<const RowSteps> row_steps;
  /// For `memoised`. A kernel must not change once that has seen it.
  Memo memo;

  /// Operands are numbered inputs first, then stores, then outputs.
  std::size_t first_store() const { return inputs.size(); }
  std::size_t first_output() const { return inputs.size() + stores.size(); }
  std::size_t operands() const { return first_output() + outputs.size(); }
};

/// `make(kernel, facts...)`, which is computed once and then lives as long as the kernel. This is
/// how a launch for new extents builds no IR. `make` is a plain function, so it sees nothing that
/// is not in the key. The facts are compared with `==`, and should take only a few values.
template <class Result, class... Facts>
const Result& memoised(const Kernel& kernel, Result (*make)(const Kernel&, Facts...),
                       const std::remove_cvref_t<Facts>&... facts) {
  return kernel.memo.get(make, kernel, facts...);
}

/// An operand's type in memory, or none for an index.
inline std::optional<ir::Storage> storage_of(const Kernel& kernel, std::size_t operand) {
  if (operand < kernel.first_store()) return kernel.inputs[operand];
  if (operand < kernel.first_output()) return kernel.stores[operand - kernel.first_store()];
  return kernel.outputs[operand - kernel.first_output()];
}

/// The types of the body's results that follow its stores.
std::vector<ir::Type> feed_types(const Kernel& kernel);

/// The i64 that a slot of `bins` takes for amounts of this type.
dim_t words_per_slot(ir::Type amounts);
/// The same for each output of such a kernel.
std::vector<dim_t> words_per_slot(const Kernel& kernel);

/// Roughly the instructions that one element takes. For `iterate`, that is a guess of its steps.
double work_per_element(const Kernel& kernel);

/// One axis of an index space, with each operand's stride along it, in elements.
struct Axis {
  dim_t extent = 1;
  SmallVector<dim_t, 6> strides;
};

using Axes = SmallVector<Axis, 2>;

/// The index space of one launch, never empty. Axes are in row-major order, outermost first.
struct Geometry {
  /// All the axes, except for `reduce`, `contract`, `scan`, `sort`, `transform`, `recur` and
  /// `rows`.
  Axes kept;
  /// The reduced axes, or the scanned one: at least one for those patterns.
  Axes inner;
  /// `scan` and `sort` write only [output_begin, output_end) of their axis; the output's offset
  /// is that of position 0 all the same. For `scatter`, `bins` and `compact`, the output is
  /// contiguous, has `output_end` elements or slots, and every index is in range.
  dim_t output_begin = 0;
  dim_t output_end = 0;
  /// Advice: this is one of so many pieces that run in turn. Nothing reads their result
  /// meanwhile, and a reduction may fetch the next piece's inputs.
  dim_t pieces = 1;
};

/// The number of positions that the axes span.
inline dim_t volume(const Axes& axes) {
  dim_t count = 1;
  for (const Axis& axis : axes) count *= axis.extent;
  return count;
}

/// The same walk with as few axes as possible: drops those of extent 1 and joins neighbours.
Axes collapse(const Axes& axes);

}  // namespace ingot::jit
