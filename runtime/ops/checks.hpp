// Checks of traced arrays, which are made whenever the traced function runs.
#pragma once

#include <initializer_list>

#include "runtime/primitives/check.hpp"

namespace ingot::ops {

/// `a`, but no element of it is computed until the judge has passed `numbers`, each of which is one
/// integer. The rule is as for `primitives::check`.
Array checked_later(const Array& a, std::initializer_list<Array> numbers, std::string_view rule,
                    primitives::Judge judge);

/// How many of those this thread has made.
std::uint64_t checks_made();

}  // namespace ingot::ops
