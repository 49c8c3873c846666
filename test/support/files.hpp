// Test data in files, and results that pass through them.
#pragma once

#include "test/support/host.hpp"

namespace ingot::test {

/// An array with the same bits that is read from a file, which has no name any more.
Array in_file(const Host& host);

/// The bits that saving the array under this memory limit writes. Throws if it takes more.
Host saved_within(const Array& a, dim_t memory_limit);

/// The same under the least power of two that is not refused.
Host saved_frugally(const Array& a);

/// Evaluates tile by tile under this memory limit, and asks to stop after so many reports of
/// progress. An evaluation that is refused or stopped for those reasons is no error.
void eval_hindered(const std::vector<Array>& arrays, dim_t memory_limit, dim_t reports);

}  // namespace ingot::test
