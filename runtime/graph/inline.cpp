#include "runtime/graph/inline.hpp"

#include "runtime/graph/body.hpp"
#include "runtime/graph/build.hpp"

namespace ingot::graph {
namespace {

// Those from `first` on that come from one loop.
std::vector<ResultOf> results_of_loop(const Function& function, std::size_t first) {
  std::vector<ResultOf> results;
  for (std::size_t id = first; id < function.size(); ++id) {
    const Value& value = function[id];
    if (id > first && !follows_in_loop(value, function[id - 1])) break;
    results.push_back({value.recipe, value.shape, value.dtype});
  }
  return results;
}

}  // namespace

std::vector<Array> inline_call(const Function& function, InlineArguments arguments) {
  auto& [arrays, device, words, symbols, added] = arguments;
  std::vector<std::size_t> last_use(function.size());
  for (std::size_t id = 0; id < function.size(); ++id) {
    for (const std::size_t operand : function[id].operands) last_use[operand] = id;
  }
  arrays.reserve(function.size());
  while (arrays.size() < function.size()) {
    const std::size_t id = arrays.size();
    const Value& value = function[id];
    const Definition definition{"call",      value.recipe, value.shape,
                                value.dtype, words[id],    &value.view};
    std::vector<Array> operands;
    operands.reserve(value.operands.size());
    for (const std::size_t operand : value.operands) operands.push_back(arrays[operand]);
    if (value.body != nullptr) {
      for (Array& result : make_loop(value.body, results_of_loop(function, id), operands))
        arrays.push_back(added(std::move(result)));
    } else if (operands.empty()) {
      arrays.push_back(constant_like(definition, device, symbols.empty() ? 0 : symbols[id]));
    } else {
      arrays.push_back(added(make(definition, operands)));
    }
    for (const std::size_t operand : value.operands) {
      if (last_use[operand] < arrays.size() && !function[operand].usage.is_result)
        arrays[operand] = {};
    }
  }
  return std::move(arrays);
}

}  // namespace ingot::graph
