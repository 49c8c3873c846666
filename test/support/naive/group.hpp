// The naive evaluator's bins and exact totals.
#pragma once

#include <string_view>

#include "test/support/host.hpp"

namespace ingot::test::naive {

/// The bin of each element between the ascending edges, or -1.
Host bins_of(const Host& data, const Host& edges);

/// For each of `count` slots, the exact sum of its values rounded once. `values` broadcasts to
/// `slots`, and those in slot -1 are left out.
Host totals(const Host& values, const Host& slots, dim_t count);

/// The same for each row of a matrix.
Host exact_sum(const Host& rows);

/// The slot of each element of an array of `shape` whose leading axes have these ids.
Host segment_slots(const Host& ids, const Shape& shape);

/// For each of `count` slots, the reduction "min" or "max" of its values.
Host extremes(std::string_view name, const Host& values, const Host& slots, dim_t count);

}  // namespace ingot::test::naive
