// A set of positions in an array, in the form in which storage is read and written.
#pragma once

#include <vector>

#include "ingot/dtype.hpp"

namespace ingot::storage {

/// Runs of `run` consecutive positions, one at each point of the outer axes.
struct Footprint {
  struct Outer {
    dim_t count;
    dim_t stride;

    bool operator==(const Outer&) const = default;
  };

  dim_t start = 0;
  dim_t run = 1;
  /// The longest stride first.
  std::vector<Outer> outer;

  dim_t runs() const {
    dim_t count = 1;
    for (const Outer& axis : outer) count *= axis.count;
    return count;
  }
  dim_t start_of(dim_t run_number) const {
    dim_t position = start;
    for (std::size_t i = outer.size(); i-- > 0; run_number /= outer[i].count)
      position += run_number % outer[i].count * outer[i].stride;
    return position;
  }
  dim_t size() const { return runs() * run; }
  dim_t last() const { return start_of(runs() - 1) + run - 1; }

  bool operator==(const Footprint&) const = default;
};

}  // namespace ingot::storage
