// The table of the complex functions' errors.
#pragma once

#include "test/support/complex_functions.hpp"

namespace ingot::test {

/// Prints it for `count` arguments of each function and type, and says if all are within the bound.
bool report_complex(std::span<const ComplexFunction* const> functions, std::span<const DType> types,
                    dim_t count, std::uint64_t seed);

}  // namespace ingot::test
