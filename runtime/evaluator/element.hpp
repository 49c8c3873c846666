// Reading one element of stored data, which takes no kernel.
#pragma once

#include "runtime/graph/node.hpp"

namespace ingot::evaluator {

/// Copies the only element of an array that is stored on the host, or is a view of one that is.
/// Gives false, and copies nothing, if it must be computed.
bool load_element(graph::Node& node, std::span<std::byte> out);

}  // namespace ingot::evaluator
