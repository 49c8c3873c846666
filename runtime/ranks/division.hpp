// How consecutive things are divided among ranks.
#pragma once

#include <algorithm>
#include <vector>

#include "jit/support/integers.hpp"
#include "runtime/plan/affine.hpp"

namespace ingot::ranks {

/// Rank r has those from `bounds[r]` up to `bounds[r + 1]`, which may be none.
struct Division {
  std::vector<dim_t> bounds;

  /// One each.
  static Division even(int ranks) {
    Division division;
    for (dim_t bound = 0; bound <= ranks; ++bound) division.bounds.push_back(bound);
    return division;
  }

  dim_t total() const { return bounds.back(); }
  plan::Range of(int rank) const { return {bounds[as_size(rank)], bounds[as_size(rank + 1)] - 1}; }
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
  Division resized(dim_t count) const {
    Division division = *this;
    for (dim_t& bound : division.bounds) bound = scaled(bound, count, total());
    return division;
  }
  /// The same division, counted in things that each have this many.
  Division times(dim_t each) const {
    Division division = *this;
    for (dim_t& bound : division.bounds) bound *= each;
    return division;
  }

  /// `value * to / from`, rounded down, without overflow.
  static dim_t scaled(dim_t value, dim_t to, dim_t from) {
    return static_cast<dim_t>(static_cast<__int128_t>(value) * to / from);
  }
};

}  // namespace ingot::ranks
