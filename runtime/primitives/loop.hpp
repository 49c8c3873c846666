// Loops whose step is element-wise, so that each is one kernel with its state in registers.
#pragma once

#include <optional>

#include "ingot/array.hpp"
#include "runtime/graph/body.hpp"

namespace ingot::primitives {

/// A loop's step for one element. Its function has no axes and only element-wise values. It has a
/// parameter for each operand of the loop: the tables, the state, and then all else that it reads.
struct ScalarStep {
  graph::Function function;
  std::size_t tables = 0;
  /// The values that are the next state, and those that a scan gives at each step.
  std::vector<std::size_t> next;
  std::vector<std::size_t> outputs;
  std::optional<std::size_t> condition;
};

/// The step's outputs at each position, then its last state. The operands but for the tables have
/// one shape, and only those that are walked change along `axis`. With `reverse`, the outputs of
/// the first step are stored last.
std::vector<Array> recur(ScalarStep step, std::span<const Array> operands, dim_t axis,
                         bool reverse);

/// The state after the condition has failed. The last operand is the most steps, an i64 constant.
std::vector<Array> iterate(ScalarStep step, std::span<const Array> operands);

}  // namespace ingot::primitives
