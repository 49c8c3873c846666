// Random programs, run by Ingot and by the naive evaluator side by side.
#pragma once

#include "test/support/check.hpp"
#include "test/support/random_expression.hpp"

namespace ingot::test {

/// Runs the program that `seed` chooses, on arrays of about `size` elements at most. A failure's
/// message holds the program as C++ that can be pasted into a behavioural test.
Verdict run_random_program(std::uint64_t seed, dim_t size, const Route& route = {});

}  // namespace ingot::test
