// Arrays of positions and indices, from which gathers, scatters and bins are addressed.
#pragma once

#include <string_view>

#include "ingot/array.hpp"
#include "runtime/graph/strided.hpp"

namespace ingot::ops {

/// The i64 position that `map` gives each element. None may be negative.
Array mapped_positions(const graph::Strided& map, Device device);

/// Each element's i64 coordinate along `axis`.
Array coordinates(const Shape& shape, dim_t axis, Device device);

/// `a` broadcast to `shape`, with its own axes from `first_axis` on.
Array spread(const Array& a, const Shape& shape, dim_t first_axis);

/// The view of `count` positions from `start` along an axis of an array of this shape.
graph::Strided span_of(const Shape& shape, dim_t axis, dim_t start, dim_t count);

/// `take` for i64 indices that are known to lie in [0, extent).
Array take_unchecked(std::string_view operation, const Array& a, const Array& indices, dim_t axis);

/// Whether such an array takes too much of the device's memory to be stored unasked.
bool too_large_to_store(const Shape& shape, DType dtype, Device device);

/// Whether such an array should gather from its parts rather than have them written into it. Parts
/// of files never should: those are written a window at a time.
bool too_large_to_assemble(const Shape& shape, DType dtype, std::span<const Array> parts);

/// Evaluates `summaries` of `a`, and with them `a` itself if computing it again would cost more.
void eval_summaries(const Array& a, std::initializer_list<Array> summaries);

/// The least and greatest of some integers.
struct Extremes {
  dim_t least = 0;
  dim_t greatest = -1;
};

/// Evaluates the extremes of the integers in `a`, which the operation calls `noun`. Throws if `a`
/// has another type, or a value outside [first, last].
Extremes checked_extremes(std::string_view operation, std::string_view noun, const Array& a,
                          dim_t first, dim_t last);

/// The same, but gives the type's range without evaluating anything if that is within bounds.
Extremes checked_range(std::string_view operation, std::string_view noun, const Array& a,
                       dim_t first, dim_t last);

}  // namespace ingot::ops
