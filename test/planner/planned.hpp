// From arrays to the function that computes them, and to its plan.
#pragma once

#include <boost/test/unit_test.hpp>

#include "ingot/ingot.hpp"
#include "runtime/graph/capture.hpp"
#include "runtime/plan/form.hpp"

namespace ingot::test {

inline constexpr plan::Options roomy{plan::Goal::store, dim_t{1} << 40, true};

inline graph::Function function_of(std::initializer_list<Array> results) {
  std::vector<graph::Node*> roots;
  for (const Array& result : results) roots.push_back(&graph::node_of(result));
  return graph::Function(graph::Capture(roots).encoding());
}

inline plan::Executable plan_of(std::initializer_list<Array> results,
                                const plan::Options& options = roomy) {
  return plan::make_plan(function_of(results), options).second;
}

/// Those of the stages, in order.
inline std::vector<plan::Step> steps_of(const plan::Executable& executable) {
  std::vector<plan::Step> steps;
  for (const plan::Stage& stage : executable.stages)
    steps.insert(steps.end(), stage.steps.begin(), stage.steps.end());
  return steps;
}

/// 0, 1, 2, ... as f32.
inline Array stored(const Shape& shape) {
  return copy(reshape(arange(graph::volume(shape), f32), shape));
}

}  // namespace ingot::test
