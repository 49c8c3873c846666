// Which of some consecutive runs each position lies in: the indices behind `repeat` with counts.
#pragma once

#include "ingot/array.hpp"

namespace ingot::ops {

/// `a` with each slice along `axis` repeated by its count. The i64 `counts` add up to `total`, and
/// `used` of them are not 0. The result stays lazy, and keeps tables in proportion to `counts`.
Array repeat_runs(const Array& a, dim_t axis, const Array& counts, dim_t total, dim_t used);

}  // namespace ingot::ops
