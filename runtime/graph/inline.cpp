#include "runtime/graph/inline.hpp"

#include "runtime/graph/build.hpp"

namespace ingot::graph {

std::vector<Array> inline_call(const Function& function, std::span<const Array> parameters,
                               std::span<const std::uint64_t> words, Device device) {
  std::vector<Array> arrays(parameters.begin(), parameters.end());
  for (std::size_t id = arrays.size(); id < function.size(); ++id) {
    const Value& value = function[id];
    const Definition definition{"call",    value.recipe, value.shape, value.dtype,
                                words[id], &value.view};
    std::vector<Array> operands;
    operands.reserve(value.operands.size());
    for (const std::size_t operand : value.operands) operands.push_back(arrays[operand]);
    arrays.push_back(operands.empty() ? make(definition, device) : make(definition, operands));
  }
  std::vector<Array> results;
  for (std::size_t id = 0; id < function.size(); ++id) {
    if (function[id].usage.is_result) results.push_back(std::move(arrays[id]));
  }
  return results;
}

}  // namespace ingot::graph
