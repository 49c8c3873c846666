// The naive evaluator's bins and exact totals.
#pragma once

#include "test/support/host.hpp"

namespace ingot::test::naive {

/// The bin of each element between the ascending edges, or -1.
Host bins_of(const Host& data, const Host& edges);

/// For each of `count` slots, the exact sum of its values rounded once. `values` broadcasts to
/// `slots`, and those in slot -1 are left out.
Host totals(const Host& values, const Host& slots, dim_t count);

/// The same for each row of a matrix.
Host exact_sum(const Host& rows);

}  // namespace ingot::test::naive
