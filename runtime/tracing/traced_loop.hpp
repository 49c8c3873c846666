// A loop whose step has been traced, and the two ways in which it can run.
#pragma once

#include <optional>

#include "runtime/tracing/extract.hpp"

namespace ingot::tracing {

/// None of its arrays is empty, and it takes at least one step.
struct TracedLoop {
  struct Carry {
    Array placeholder;
    /// Both have the placeholder's shape and type.
    Array init;
    Array next;
  };
  struct Input {
    Array placeholder;
    Array value;
  };

  const graph::Trace& trace;
  Device device;
  /// For a while_loop, at most so many.
  dim_t steps;
  bool reverse = false;
  /// The axis on which the outputs are stacked, as the user gave it.
  dim_t axis = 0;
  std::vector<Carry> carries{};
  /// The members of the state that the step leaves as they are.
  std::vector<Input> fixed{};
  /// Each value has the walked axis first.
  std::vector<Input> slices{};
  std::vector<Array> outputs{};
};

struct LoopResults {
  std::vector<Array> carries;
  std::vector<Array> outputs;
};

/// One kernel, if the step and the condition are element-wise.
std::optional<LoopResults> as_kernel(const TracedLoop& loop, const Array* condition = nullptr);

/// A plan that is replayed. With `is_conditional`, that stops once the last carry, a boolean
/// without axes, is false.
LoopResults as_replay(const TracedLoop& loop, bool is_conditional = false);

}  // namespace ingot::tracing
