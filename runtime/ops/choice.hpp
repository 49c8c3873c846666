// Indexing with arrays, by NumPy's rules.
#pragma once

#include <span>
#include <vector>

#include "ingot/array.hpp"
#include "runtime/graph/strided.hpp"

namespace ingot::detail {

/// The elements that subscripts choose, of which at least one is an array.
class Choice {
 public:
  /// Checks them against `a`, which evaluates the arrays.
  Choice(const Array& a, std::span<const Subscript> subscripts);

  /// Those of `a`, which has the shape that they were checked against.
  Array read(const Array& a) const;
  /// `a` with `values`, of its type and of the shape that `read` gives, in their place.
  Array written(const Array& a, const Array& values) const;

 private:
  // An axis that an array indexes.
  struct Pick {
    // i64, in [0, extent).
    Array indices;
    dim_t extent;
    dim_t stride;
  };

  // All that could be chosen, with the picked axes as one, so that a single gather along that keeps
  // the others as they are.
  struct Lines {
    graph::Strided region;
    Array elements;
    // Each point's place on that axis.
    Array at;
  };

  Lines lines_of(const Array& a) const;
  Array written_by_gathering(const Array& a, const Lines& lines, const Array& values) const;
  // The positions that the other subscripts take, with these axes where the picks' go.
  graph::Strided around(const Shape& extents, const Shape& strides) const;

  std::vector<Pick> picks_;
  // What their indices broadcast to.
  Shape points_;
  // The other axes of the result, and how many of them come before those of `points_`.
  graph::Strided rest_;
  dim_t place_ = 0;
};

}  // namespace ingot::detail
