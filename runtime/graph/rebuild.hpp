// The same values in other nodes, which can be stored or computed where the given ones cannot.
#pragma once

#include "ingot/array.hpp"

namespace ingot::graph {

/// The same expression on `target`. Sources are shared, and stored operands are copied there.
Array rebuilt_on(const Array& a, Device target);

/// `a`, or a copy if it is a view: storing that would cut it off from borrowed memory.
Array storable(const Array& a);

}  // namespace ingot::graph
