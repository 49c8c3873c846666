// From a function back to nodes.
#pragma once

#include "ingot/array.hpp"
#include "runtime/graph/function.hpp"

namespace ingot::graph {

/// The function's results as lazy arrays on `device`, given an array there for each parameter and
/// the words of its values.
std::vector<Array> inline_call(const Function& function, std::span<const Array> parameters,
                               std::span<const std::uint64_t> words, Device device);

}  // namespace ingot::graph
