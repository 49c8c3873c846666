// The naive evaluator's distinct values and membership.
#pragma once

#include "test/support/host.hpp"

namespace ingot::test::naive {

struct Distinct {
  Host values;
  Host indices;
  Host inverse_indices;
  Host counts;
};

Distinct unique_all(const Host& a);
Host isin(const Host& elements, const Host& set);

}  // namespace ingot::test::naive
