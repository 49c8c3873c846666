// The naive evaluator's sorts: `std::stable_sort` of each line.
#pragma once

#include <optional>

#include "test/support/host.hpp"

namespace ingot::test::naive {

/// With a `count`, only the first so many of each line.
Host argsort(const Host& a, dim_t axis, bool descending = false, std::optional<dim_t> count = {});
Host sort(const Host& a, dim_t axis, bool descending = false, std::optional<dim_t> count = {});

}  // namespace ingot::test::naive
