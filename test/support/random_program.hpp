// Random programs, run by Ingot and by the naive evaluator side by side.
#pragma once

#include "test/support/check.hpp"

namespace ingot::test {

/// Runs the program that `seed` chooses, on arrays of about `size` elements at most. A failure's
/// message holds the program as C++ that can be pasted into a behavioural test. If it `streams`,
/// its data is in files and its results are saved in the least memory that they can be.
Verdict run_random_program(std::uint64_t seed, dim_t size, bool streams = false);

}  // namespace ingot::test
