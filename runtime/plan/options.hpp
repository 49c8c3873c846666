// What a plan depends on besides its function.
#pragma once

#include "ingot/dtype.hpp"

namespace ingot::plan {

/// What must become of the function's results.
enum class Goal : std::uint8_t {
  /// They must exist afterwards; a view of what is stored already does.
  exist,
  /// Each needs a buffer of its own.
  store,
  /// The same, though nobody asked: they are the state of a loop whose graph is being cut.
  cut,
  /// The one result is written to the caller's memory.
  deliver,
  /// The one result is written to a `storage::Sink`.
  save,
  /// The one result is divided among ranks.
  distribute,
};

struct Options {
  Goal goal;
  /// The bytes that the device can hold.
  dim_t capacity;
  bool on_host;
  /// Whether long steps must be able to stop half-way, and so cannot overwrite what they read.
  bool interruptible = false;
  /// Whether memory is so short that every large intermediate is computed on demand.
  bool low_memory = false;
  /// If ranks share the evaluation: none has more than one part in this many of a divided array.
  dim_t parts = 0;
  /// If memory is short, about the bytes that are left.
  dim_t room = 0;
  /// Whether a step that is read in part may run on demand for that. Each then needs room for
  /// tiles.
  bool computes_parts = true;
  /// Whether stencils may run as chains, which write no input in place.
  bool tiles_time = true;
  /// If ranks share the evaluation, the least sizes of their caches. Otherwise the machine's hold.
  dim_t second_cache = 0;
  dim_t third_cache = 0;
  /// Whether the device runs the steps of a row as one kernel.
  bool joins_rows = false;
  /// Whether steps may run together by rows at all. They then write no input in place.
  bool tiles_rows = true;

  bool operator==(const Options&) const = default;
};

/// Storing this little never matters, and it stays in cache.
inline constexpr dim_t small_bytes = dim_t{1} << 20;

/// Smaller grids stay in the caches of a few cores, and are never tiled across time.
inline constexpr dim_t least_chained_bytes = 4 * small_bytes;

/// Whether an array is too large to be stored unless the program asks for it.
constexpr bool is_large(dim_t bytes, dim_t capacity) { return bytes > capacity / 4; }

}  // namespace ingot::plan
