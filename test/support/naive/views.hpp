// The naive evaluator's views and assignment: each one copies, element by element.
#pragma once

#include <functional>
#include <vector>

#include "test/support/host.hpp"

namespace ingot::test::naive {

/// An array of `shape` whose element at each coordinate is that of `a` at `source(coordinate)`.
Host gather(const Host& a, const Shape& shape, const std::function<Shape(const Shape&)>& source);

Host reshape(Host a, const Shape& shape);
Host permute_dims(const Host& a, const Shape& axes);
Host broadcast_to(const Host& a, const Shape& shape);
Shape broadcast_shapes(const Shape& a, const Shape& b);
Host diagonal(const Host& a, dim_t offset, dim_t axis1, dim_t axis2);

/// Follows Python's rules for bounds, and NumPy's for `newaxis` and `ellipsis`.
Host slice(const Host& a, const std::vector<Index>& indices);

/// `a` with the slice replaced by `x`, converted and broadcast.
Host assign(Host a, const std::vector<Index>& indices, const Host& x);

}  // namespace ingot::test::naive
