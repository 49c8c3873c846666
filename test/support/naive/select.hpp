// The naive evaluator's reading and writing by index. Negative indices count from the end.
#pragma once

#include "test/support/host.hpp"

namespace ingot::test::naive {

Host take(const Host& a, const Host& indices, dim_t axis);
Host take_along_axis(const Host& a, const Host& indices, dim_t axis);

/// `a` after the writes, which are made in order.
Host put(Host a, const Host& indices, const Host& values);
Host put_along_axis(const Host& a, const Host& indices, const Host& values, dim_t axis);

Host flatnonzero(const Host& a);

/// NaN sorts last.
Host searchsorted(const Host& sorted, const Host& values, bool right);

}  // namespace ingot::test::naive
