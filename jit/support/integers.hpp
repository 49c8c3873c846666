// Small integer helpers for sizes and positions.
#pragma once

#include <bit>
#include <cstddef>

#include "ingot/dtype.hpp"

namespace ingot {

constexpr dim_t ceil_div(dim_t a, dim_t b) { return a / b + (a % b != 0 ? 1 : 0); }
constexpr dim_t round_up(dim_t a, dim_t multiple) { return ceil_div(a, multiple) * multiple; }

/// A non-negative count or position, as the standard containers want it.
constexpr std::size_t as_size(dim_t n) { return static_cast<std::size_t>(n); }

/// For a non-negative `n`. The first gives 0 for 0.
constexpr dim_t floor_power_of_two(dim_t n) {
  return static_cast<dim_t>(std::bit_floor(as_size(n)));
}
constexpr dim_t ceil_power_of_two(dim_t n) { return static_cast<dim_t>(std::bit_ceil(as_size(n))); }

}  // namespace ingot
