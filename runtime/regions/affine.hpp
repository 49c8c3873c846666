// Reasoning about affine walks through an array's row-major positions.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "runtime/graph/strided.hpp"

namespace ingot::regions {

/// Position offset + i0 * strides[0] + i1 * strides[1] + ... at each point of some index space.
/// An axis of extent 1 has stride 0, so that equal walks compare equal.
struct Affine {
  dim_t offset = 0;
  std::vector<dim_t> strides;

  auto operator<=>(const Affine&) const = default;
};

/// The same in its caller's memory.
struct WalkRef {
  dim_t offset;
  std::span<const dim_t> strides;

  bool operator==(const WalkRef& other) const {
    return offset == other.offset && std::ranges::equal(strides, other.strides);
  }
};

using Extents = std::vector<dim_t>;

inline Extents extents_of(const Shape& shape) { return {shape.begin(), shape.end()}; }

Affine affine_of(const graph::Strided& view);

/// The least and greatest value, inclusive.
struct Range {
  dim_t low;
  dim_t high;

  bool meets(Range other) const { return low <= other.high && other.low <= high; }
  dim_t count() const { return high - low + 1; }
  bool operator==(const Range&) const = default;
};

Range range_of(const Affine& walk, const Extents& extents);

/// The walk's coordinate along each axis of `shape`, if those are affine too: that is, if it never
/// carries from one axis into the next.
std::optional<std::vector<Affine>> coordinates(const Affine& walk, const Extents& extents,
                                               const Shape& shape);

/// The same map with as few axes as possible.
graph::Strided simplified(const graph::Strided& view);

/// A walk through a simplified view's elements, as a walk through its base's.
std::optional<Affine> compose(const Affine& walk, const Extents& extents,
                              const graph::Strided& view);

/// The same without allocating. It gives the offset, and writes a stride for each extent.
std::optional<dim_t> compose_into(WalkRef walk, std::span<const dim_t> extents,
                                  const graph::Strided& view, std::span<dim_t> strides);

/// Whether two walks through an array of this shape provably share no position.
bool disjoint(const Affine& a, const Affine& b, const Extents& extents, const Shape& shape);
bool disjoint(WalkRef a, WalkRef b, std::span<const dim_t> extents, const Shape& shape);

/// Views that together hold just the positions outside `region`, if that is a box.
std::optional<std::vector<graph::Strided>> complement(const graph::Strided& region,
                                                      const Shape& shape);

}  // namespace ingot::regions
