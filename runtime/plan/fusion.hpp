// Decides which values are stored, and which of those share a kernel. The rest are fused into
// every kernel that needs them.
#pragma once

#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "runtime/plan/guards.hpp"
#include "runtime/plan/options.hpp"
#include "runtime/primitives/primitive.hpp"

namespace ingot::plan {

using graph::Function;
using graph::Kind;
using graph::Value;
using primitives::Aliasing;
using primitives::Dependence;
using primitives::Primitive;
using regions::Affine;
using regions::Box;
using regions::Extents;
using regions::Range;

/// The values that one kernel stores.
struct Group {
  const Primitive* primitive;
  /// The value whose shape the kernel runs over, and that shape's inner axes.
  std::size_t domain;
  std::uint32_t axes = 0;
  /// The most primitives on a path from any of its inputs down to the leaves.
  int level = 0;
  /// The primitive's own values.
  std::vector<std::size_t> results;
  /// Fusable values that are written at each position.
  std::vector<std::size_t> stores;
  /// Roughly what its results read.
  dim_t inputs = 0;
  /// Its first and last value. It runs when the program gets to the first.
  std::size_t first = 0;
  std::size_t last = 0;
  /// The latest assignment that it needs, which always comes before the first value.
  std::size_t needs = 0;
};

struct Placement {
  /// The group that stores it, if any does.
  std::optional<std::size_t> group;
  std::string_view reason;
  /// Whether it must have a buffer after the evaluation.
  bool wanted = false;
  /// Whether it is better computed a tile at a time, on demand, than stored whole.
  bool oversized = false;
  /// For a fused assembly: whether it is too large to store, so that scattered reads select a part.
  bool may_select = false;
  /// For a prefix result that is read only in part: the positions along its axis that are stored.
  std::optional<Range> part;
  /// For a fused value that escapes, or has several consumers of which one may: the instructions
  /// behind an element, down to stored values, and the domain of a kernel for each time that it is
  /// computed.
  dim_t cost = 0;
  std::vector<std::size_t> domains;
};

struct Fusion {
  std::vector<Group> groups;
  std::vector<Placement> placements;
  /// Whether a kernel may be cut into boxes.
  bool has_boxes = true;
  /// Any function of the same structure for which these hold is fused alike.
  Guards guards;
};

/// What earlier attempts at a plan have found.
struct Constraints {
  /// No kernel has values on both sides of a fence, which follows each of these values.
  std::vector<std::size_t> fences;
  /// The values that get a kernel of their own, since their readers cannot run in boxes.
  std::set<std::size_t> unfused;
};

Fusion fuse(const Function& function, const Options& options, const Constraints& constraints = {});

}  // namespace ingot::plan
