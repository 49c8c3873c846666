// Converts elements that are already on the host, as `astype` does, without launching a kernel.
#pragma once

#include <string_view>

#include "ingot/scalar.hpp"

namespace ingot {

/// Throws UsageError if the conversion would drop an imaginary part.
void require_convertible(std::string_view operation, DType from, DType to);

void convert_elements(const void* from, DType from_dtype, void* to, DType to_dtype, dim_t count);

/// The real number as an element of the real type `dtype`, in the low bytes.
std::uint64_t convert_word(Scalar value, DType dtype);
std::uint64_t convert_word(std::uint64_t word, DType from_dtype, DType dtype);

/// The value rounded to the nearest double, whatever the caller's rounding mode.
double as_double(Scalar value);

}  // namespace ingot
