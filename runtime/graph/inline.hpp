// From a function back to nodes.
#pragma once

#include "ingot/array.hpp"
#include "runtime/graph/function.hpp"

namespace ingot::graph {

/// What a function is inlined with.
struct InlineArguments {
  /// An array on the device for each parameter.
  std::vector<Array> parameters;
  Device device;
  /// By value. There may be no symbols.
  std::span<const std::uint64_t> words;
  std::span<const std::uint32_t> symbols{};
  /// Takes each new array before anything else refers to it.
  Array (*added)(Array) = [](Array a) { return a; };
};

/// By value: the function's results as lazy arrays, and empty arrays for the others. Each handle is
/// dropped after its last use, as a program's would be.
std::vector<Array> inline_call(const Function& function, InlineArguments arguments);

}  // namespace ingot::graph
