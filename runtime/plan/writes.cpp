#include "runtime/plan/writes.hpp"

#include <algorithm>

#include "runtime/primitives/primitive.hpp"

namespace ingot::plan {
namespace {

using graph::Kind;

bool is_assignment(const graph::Value& value) {
  return value.kind() == Kind::primitive && value.recipe.primitive->has_base() &&
         !value.recipe.assembles;
}

void merge(Writes& into, const Writes& from) {
  if (from.assignment && (!into.assignment || from.assignment->writer < into.assignment->writer))
    into.assignment = from.assignment;
  into.successor = std::max(into.successor, from.successor);
}

// What becomes of each value itself.
std::vector<Writes> own_writes(const graph::Function& function) {
  std::vector<Writes> own(function.size());
  for (std::size_t id = 0; id < function.size(); ++id) {
    const graph::Value& value = function[id];
    for (const std::size_t operand : value.operands) {
      if (function[operand].usage.escapes) continue;
      if (value.kind() == Kind::elementwise) own[operand].successor = id;
      if (is_assignment(value) && operand == value.operands[0])
        own[operand].assignment = {id, operand};
    }
  }
  return own;
}

}  // namespace

std::vector<Writes> writes_of(const graph::Function& function) {
  const std::vector<Writes> own = own_writes(function);
  std::vector<Writes> writes(function.size());
  for (std::size_t id = 0; id < function.size(); ++id) {
    for (const std::size_t operand : function[id].operands) {
      const graph::Value& read = function[operand];
      writes[id].needs =
          std::max(writes[id].needs, is_assignment(read) ? operand : writes[operand].needs);
      merge(writes[id], own[operand]);
      if ((read.kind() != Kind::primitive || read.recipe.assembles) && !own[operand].assignment)
        merge(writes[id], writes[operand]);
    }
  }
  return writes;
}

}  // namespace ingot::plan
