// Decides which entries are stored, and which of those share a kernel. The rest are fused into
// every kernel that needs them.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "runtime/graph/snapshot.hpp"
#include "runtime/plan/affine.hpp"

namespace ingot::plan {

using graph::Entry;
using graph::Kind;

/// Why the roots are evaluated.
enum class Purpose : std::uint8_t {
  /// They must exist afterwards; a view of what is stored already does.
  exist,
  /// Each needs a buffer of its own.
  store,
  /// The same, for the state of a loop; other variables on the way are stored too.
  cut,
  /// The one root is written to the caller's memory.
  deliver,
  /// The one root is written to a `stream::Sink`.
  save,
  /// The one root is divided among ranks.
  spread,
};

struct Conditions {
  Purpose purpose;
  /// The bytes that the device can hold.
  dim_t capacity;
  bool on_host;
  /// Whether long steps must be able to stop half-way, and so cannot overwrite what they read.
  bool interruptible = false;
  /// Whether memory is so short that every intermediate that is a burden is computed on demand.
  bool frugal = false;
  /// If ranks share the evaluation: none has more than one part in this many of a divided array.
  dim_t parts = 0;
};

/// The entries that one kernel stores.
struct Group {
  /// Of the barriers, or `elementwise` if there are none.
  Kind kind = Kind::elementwise;
  /// The index space, and its reduced or scanned axes.
  Shape shape;
  std::uint32_t axes = 0;
  /// The most barriers on a path from any of its inputs down to the leaves.
  int level = 0;
  std::vector<std::size_t> barriers;
  /// Fusable entries that are written at each position.
  std::vector<std::size_t> stores;
};

struct Placement {
  /// The group that stores it, if any does.
  std::optional<std::size_t> group;
  std::string_view reason;
  /// Whether it must have a buffer after the evaluation.
  bool wanted = false;
  /// Whether it is better computed a window at a time, on demand, than stored whole.
  bool unwieldy = false;
  /// For a scan that is read only in part: the positions along its axis that are stored.
  std::optional<Range> window;
};

struct Fusion {
  std::vector<Group> groups;
  std::vector<Placement> placements;
};

Fusion fuse(const std::vector<Entry>& entries, const Conditions& conditions);

/// Storing this little never matters, and it stays in cache.
inline constexpr dim_t small_bytes = dim_t{1} << 20;

/// Whether an array is too large to be stored unless the program asks for it.
constexpr bool is_burden(dim_t bytes, dim_t capacity) { return bytes > capacity / 4; }

}  // namespace ingot::plan
