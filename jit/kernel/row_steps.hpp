// The steps of a `Pattern::rows` kernel. Its kept axes number the rows, and its one inner axis the
// elements of each. Its stores have an element at each position, and its outputs one for each row.
//
// A step reads what earlier steps made only at its own row and element, so a device may keep that
// on chip. Steps number scalars and tables as the whole kernel does.
#pragma once

#include "jit/kernel/kernel.hpp"

namespace ingot::jit {

/// What a step's operand is: one of the whole kernel's, a value that a step makes, or both.
struct RowOperand {
  std::optional<std::size_t> operand;
  std::optional<std::size_t> value;
};

struct RowStep {
  /// A map, or a reduction of each row.
  Kernel kernel;
  /// False for a map that has one position for each row.
  bool is_per_element;
  std::vector<RowOperand> operands;
};

struct RowValue {
  ir::Storage storage;
  bool is_per_element;
};

struct RowSteps {
  std::vector<RowStep> steps;
  std::vector<RowValue> values;
};

/// The kernel as a step that follows so many scalars and tables.
Kernel renumbered(const Kernel& kernel, int first_scalar, int first_table);

}  // namespace ingot::jit
