// Moves a pending expression to another device without evaluating it.
#pragma once

#include "ingot/array.hpp"

namespace ingot::graph {

/// The same expression on `target`. Sources are shared, and stored operands are copied there.
Array rebuilt_on(const Array& a, Device target);

}  // namespace ingot::graph
