// A check that waits until its numbers are known, for operations on traced arrays.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "ingot/array.hpp"

namespace ingot::primitives {

/// Throws if it finds fault with the numbers. Any thread may call it.
using Judge = std::function<void(std::span<const dim_t> numbers)>;

/// An array without axes whose evaluation has the judge see `numbers`, each of which is one integer
/// or boolean, as i64. Checks with the same `rule` share a plan and a judge, so it must spell out
/// all that decides what the judge does.
Array check(std::string_view rule, Judge judge, std::span<const Array> numbers);

}  // namespace ingot::primitives
