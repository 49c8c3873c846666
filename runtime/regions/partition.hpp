// How consecutive things are divided among ranks.
#pragma once

#include <algorithm>
#include <vector>

#include "jit/support/integers.hpp"
#include "runtime/regions/affine.hpp"

namespace ingot::regions {

/// Rank r has those from `bounds[r]` up to `bounds[r + 1]`, which may be none.
struct Partition {
  std::vector<dim_t> bounds;

  /// One each.
  static Partition even(int ranks) {
    Partition partition;
    for (dim_t bound = 0; bound <= ranks; ++bound) partition.bounds.push_back(bound);
    return partition;
  }

  dim_t total() const { return bounds.back(); }
  Range of(int rank) const { return {bounds[as_size(rank)], bounds[as_size(rank + 1)] - 1}; }
  int owner(dim_t position) const {
    return static_cast<int>(std::ranges::upper_bound(bounds, position) - bounds.begin() - 1);
  }
  dim_t largest() const {
    dim_t count = 0;
    for (std::size_t i = 1; i < bounds.size(); ++i)
      count = std::max(count, bounds[i] - bounds[i - 1]);
    return count;
  }

  /// `count` things in the same proportions.
  Partition resized(dim_t count) const {
    Partition partition = *this;
    for (dim_t& bound : partition.bounds) bound = scaled(bound, count, total());
    return partition;
  }
  /// The same partition, counted in things that each have this many.
  Partition times(dim_t each) const {
    Partition partition = *this;
    for (dim_t& bound : partition.bounds) bound *= each;
    return partition;
  }

  /// `value * to / from`, rounded down, without overflow.
  static dim_t scaled(dim_t value, dim_t to, dim_t from) {
    return static_cast<dim_t>(static_cast<__int128_t>(value) * to / from);
  }
};

}  // namespace ingot::regions
