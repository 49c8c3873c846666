// The naive evaluator's element-wise functions of complex numbers, from those of their parts.
#pragma once

#include <optional>
#include <string_view>

#include "test/support/host.hpp"

namespace ingot::test::naive {

Host complex(const Host& re, const Host& im);
Host conj(const Host& a);

/// The models of `unary_functions` and `binary_functions` where an operand is complex. Those that
/// are inexact stand for `function` on stored operands.
std::optional<Host> of_complex(std::string_view name, Array (*function)(const Array&),
                               const Host& a);
std::optional<Host> of_complex(std::string_view name,
                               Array (*function)(const Operand&, const Operand&), const Host& a,
                               const Host& b);

/// An element, whose imaginary part is 0 if its type is real.
using Number = std::complex<long double>;
Number number_at(const Host& a, dim_t i);
bool has_nan(Number z);
/// NumPy's order, with NaNs last in both directions.
bool sorts_before(Number a, Number b, bool descending = false);

}  // namespace ingot::test::naive
